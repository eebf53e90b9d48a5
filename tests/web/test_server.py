import socket

from soulgit.web.server import Server


def test_a_connection_sends_without_waiting_for_the_last_packets_receipt(ws):
    listener = Server(ws, port=0)._socket
    with listener, socket.create_connection(listener.getsockname()), listener.accept()[0] as connection:
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
