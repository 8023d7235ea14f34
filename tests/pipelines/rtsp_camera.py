"""An RTSP camera on the loopback interface: Motion JPEG, interleaved on one TCP connection."""

import socket
import struct
import threading
import time

DESCRIPTION = (
    "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=camera\r\nc=IN IP4 127.0.0.1\r\nt=0 0\r\n"
    "m=video 0 RTP/AVP 26\r\na=control:video\r\n"
)


class Camera:
    """Plays the RTP packets in a loop to each client in turn, until told to fail."""

    def __init__(self, packets):
        self.packets = packets
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"rtsp://127.0.0.1:{self.listener.getsockname()[1]}/live"
        self.failure = None  # set to "close" or "silence" to end the current session so
        self.silent = []
        threading.Thread(target=self.serve, daemon=True).start()

    def close(self):
        for connection in [self.listener, *self.silent]:
            connection.close()

    def serve(self):
        while True:
            try:
                connection, _ = self.listener.accept()
            except OSError:
                return
            try:
                self.answer_until_play(connection)
                self.stream(connection)
            except (OSError, IndexError):
                pass
            if self.failure == "silence":
                self.silent.append(connection)
            else:
                connection.close()
            self.failure = None

    def answer_until_play(self, connection):
        with connection.makefile("r", newline="\r\n") as reader:
            method = None
            while method != "PLAY":
                lines = list(iter(lambda: reader.readline().strip(), ""))
                method = lines[0].split()[0]
                headers = [line for line in lines if line.startswith(("CSeq", "Transport"))]
                body = DESCRIPTION if method == "DESCRIBE" else ""
                headers += ["Session: 1", "Public: DESCRIBE, SETUP, PLAY, TEARDOWN"]
                headers += ["Content-Type: application/sdp", f"Content-Length: {len(body)}"]
                connection.sendall("\r\n".join(["RTSP/1.0 200 OK", *headers, "", body]).encode())

    def stream(self, connection):
        sequence = frame = 0
        while self.failure is None:
            packet = self.packets[sequence % len(self.packets)]
            packet = packet[:2] + struct.pack(">HI", sequence % 65536, frame * 3600) + packet[8:]
            connection.sendall(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
            sequence += 1
            if packet[1] & 0x80:
                frame += 1
                time.sleep(0.04)
