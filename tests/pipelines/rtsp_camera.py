# SPDX-License-Identifier: LGPL-2.1-or-later
"""An RTSP camera on the loopback interface: Motion JPEG, interleaved on one TCP connection."""

import socket

DESCRIPTION = (
    "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=camera\r\nc=IN IP4 127.0.0.1\r\nt=0 0\r\n"
    "m=video 0 RTP/AVP 26\r\na=control:video\r\n"
)


class Camera:
    """Sends each frame only when told to, so that a slow client loses none.

    The stream is RTP packets, each after two bytes with its length.
    """

    def __init__(self, stream, timeout):
        self.stream = stream
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.settimeout(timeout)
        self.url = f"rtsp://127.0.0.1:{self.listener.getsockname()[1]}/live"
        self.connection = None
        self.unsent = b""

    def close(self):
        self.listener.close()

    def accept(self):
        """Waits for a client to play from the start. The caller closes the connection."""
        self.connection, _ = self.listener.accept()
        self.connection.settimeout(self.listener.gettimeout())
        self.answer_until_play()
        self.unsent = memoryview(self.stream)
        return self.connection

    def answer_until_play(self):
        with self.connection.makefile("r", newline="\r\n") as reader:
            method = None
            while method != "PLAY":
                lines = list(iter(lambda: reader.readline().strip(), ""))
                method = lines[0].split()[0]
                headers = [line for line in lines if line.startswith(("CSeq", "Transport"))]
                body = DESCRIPTION if method == "DESCRIBE" else ""
                headers += ["Session: 1", "Public: DESCRIBE, SETUP, PLAY, TEARDOWN"]
                headers += ["Content-Type: application/sdp", f"Content-Length: {len(body)}"]
                answer = "\r\n".join(["RTSP/1.0 200 OK", *headers, "", body])
                self.connection.sendall(answer.encode())

    def send_frame(self):
        is_last = False
        while not is_last:
            end = 2 + int.from_bytes(self.unsent[:2], "big")
            packet, self.unsent = self.unsent[:end], self.unsent[end:]
            self.connection.sendall(b"$\0" + packet)
            is_last = packet[3] & 0x80  # RTP's marker bit
