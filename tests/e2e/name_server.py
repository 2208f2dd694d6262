"""A DNS server on loopback, whose answer a test can change."""

import contextlib
import socket
import socketserver
import struct
import threading

ADDRESS_RECORD = 1
HEADER_BYTES = 12


class Answer(socketserver.BaseRequestHandler):
    def handle(self):
        query, port = self.request
        name_end = query.index(0, HEADER_BYTES) + 1
        (kind,) = struct.unpack_from("!H", query, name_end)
        addresses = self.server.addresses if kind == ADDRESS_RECORD else []
        authoritative, one_question = 0x8580, 1
        reply = query[:2] + struct.pack("!5H", authoritative, one_question, len(addresses), 0, 0)
        reply += query[HEADER_BYTES : name_end + 4]
        for address in addresses:
            # A pointer to the question's name, the record's kind and class, its life and length.
            reply += struct.pack("!3HIH", 0xC000 | HEADER_BYTES, ADDRESS_RECORD, 1, 0, 4)
            reply += socket.inet_aton(address)
        port.sendto(reply, self.client_address)


class NameServer(socketserver.UDPServer):
    """Gives every name the IPv4 `addresses`."""

    addresses = ()

    def target(self, port):
        """A gRPC target that is looked up here and nowhere else."""
        return f"dns://127.0.0.1:{self.server_address[1]}/replicas.test.:{port}"


@contextlib.contextmanager
def name_server():
    with NameServer(("127.0.0.1", 0), Answer) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.shutdown()
