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

  /** Does not resolve the name, since an attacker's name may point to loopback too. */
  public static boolean isLoopback(String host) {
    InetAddress address = NetUtil.createInetAddressFromIpAddressString(host);
    return address != null ? address.isLoopbackAddress() : host.equalsIgnoreCase("localhost");
  }
}
