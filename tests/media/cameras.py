"""Network cameras on loopback. Each connection gets the same frames in real time, and is then dropped."""

import socketserver
import ssl
import struct
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction

import av

from tests.captures import encode

RATE = 25
SDP = b"v=0\r\ns=door\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"


def h264_units(frames):
    """For each frame, its NAL units, each small enough for one packet."""
    encoder = av.CodecContext.create("libx264", "w")
    encoder.height, encoder.width = frames[0].shape[:2]
    encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, RATE)
    encoder.options = {"preset": "ultrafast", "tune": "zerolatency", "x264-params": "slice-max-size=1200"}
    packets = (encoder.encode(av.VideoFrame.from_ndarray(frame, format="rgb24"))[0] for frame in frames)
    return [[unit.rstrip(b"\0") for unit in bytes(packet).split(b"\0\0\1")[1:]] for packet in packets]


class Camera(socketserver.StreamRequestHandler):
    def read_request(self):
        lines = list(iter(lambda: self.rfile.readline().strip().decode(), ""))
        return lines[0].split()[0], dict(line.split(": ", 1) for line in lines[1:])

    def handle(self):
        with suppress(OSError, IndexError):
            for part in self.parts():
                self.wfile.write(part)
                time.sleep(1 / RATE)


class Mjpeg(Camera):
    prepare = staticmethod(lambda frames: [encode(frame, quality=90) for frame in frames])

    def parts(self):
        self.read_request()
        yield b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=cut\r\n\r\n"
        for jpeg in self.server.frames:
            yield b"--cut\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg)


class Rtsp(Camera):
    prepare = staticmethod(h264_units)

    def parts(self):
        method, number = None, 0
        while method != "PLAY":
            method, headers = self.read_request()
            body = SDP if method == "DESCRIBE" else b""
            head = (
                f"RTSP/1.0 200 OK\r\nCSeq: {headers['CSeq']}\r\nSession: 1\r\nContent-Length: {len(body)}\r\n"
            )
            yield f"{head}Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n\r\n".encode() + body
        for frame, units in enumerate(self.server.frames):
            packets = b""
            for place, unit in enumerate(units, start=1):
                number, kind = number + 1, 96 + 128 * (place == len(units))
                header = struct.pack(">BBHII", 128, kind, number % 2**16, frame * 90000 // RATE, 1)
                packets += b"$\0" + struct.pack(">H", len(header + unit)) + header + unit
            yield packets


class Joined(Rtsp):
    """It is joined just after a key frame. The next one is the first to give the stream's parameters."""

    @staticmethod
    def prepare(frames):
        return h264_units([frames[0] * 0] * RATE)[1:] + h264_units(frames)


@contextmanager
def serving(kind, frames, certificate=None):
    """Gives the URL, which has a password in it."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), kind) as server:
        server.frames, server.daemon_threads = kind.prepare(frames), True
        scheme = "rtsp" if issubclass(kind, Rtsp) else "http"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            server.socket, scheme = context.wrap_socket(server.socket, server_side=True), f"{scheme}s"
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"{scheme}://admin:hunter2@127.0.0.1:{server.server_address[1]}/door"
        finally:
            server.shutdown()
