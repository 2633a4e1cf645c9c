package dev.thaw.demo;

import dev.thaw.protocol.HostPort;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;

/** The demo's addresses, all on loopback. */
final class DemoPorts {
  static final String HOST = "127.0.0.1";
  static final int NODE_ID = 0;
  static final HostPort BROKER = new HostPort(HOST, 9092);
  static final HostPort HTTP = new HostPort(HOST, 9190);
  static final HostPort PROXY = new HostPort(HOST, 9192);

  private DemoPorts() {}

  /** Checks before anything is started or loaded, so that a clash shows at once. */
  static void requireFree() {
    for (int port : List.of(BROKER.port(), HTTP.port(), PROXY.port(), PROXY.port() + 1 + NODE_ID)) {
      try {
        bindAndRelease(port);
      } catch (IOException e) {
        throw new IllegalStateException(
            "port %d is taken. Stop what listens on it, perhaps a broker or another demo"
                .formatted(port));
      }
    }
  }

  static void requireListening(HostPort address) {
    try (Socket probe = new Socket(address.host(), address.port())) {
      // The probe makes the command fail at once, where a Kafka client would keep trying.
    } catch (IOException e) {
      throw new IllegalStateException(
          "nothing listens on " + address + ". Start `./thaw demo` first");
    }
  }

  /** Port 0 gives any free one. */
  static int bindAndRelease(int port) throws IOException {
    try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getAllByName(HOST)[0])) {
      return socket.getLocalPort();
    }
  }
}
