install_data('gst-oclvision-get-model', install_dir: get_option('bindir'), install_mode: 'rwxr-xr-x')
