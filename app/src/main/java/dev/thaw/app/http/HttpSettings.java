package dev.thaw.app.http;

import dev.thaw.protocol.HostPort;
import dev.thaw.proxy.tls.ServerTls;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.util.Optional;

/** Where the HTTP port is, and its certificate if it uses TLS. */
public record HttpSettings(HostPort listen, Optional<ServerTls> tls) {
  public String url() {
    return (tls.isPresent() ? "https://" : "http://") + listen;
  }

  public boolean isLoopback() {
    return isLoopback(listen.host());
  }

  /** Looks no name up: an attacker's may point to loopback too. */
  public static boolean isLoopback(String host) {
    InetAddress address = NetUtil.createInetAddressFromIpAddressString(host);
    return address != null ? address.isLoopbackAddress() : host.equalsIgnoreCase("localhost");
  }
}
