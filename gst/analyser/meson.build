# The base class of the elements that compute, and how it brings frames to the device.
analyser_sources = files(
)
