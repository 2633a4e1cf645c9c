package dev.thaw.proxy.config;

import dev.thaw.protocol.Address;
import dev.thaw.proxy.http.HttpSettings;

/** Reads {@code http:}. */
final class HttpSection {
  private HttpSection() {}

  static HttpSettings read(Mapping root) {
    Mapping http = root.mapping("http", "listen", "tls");
    return new HttpSettings(
        http.get("listen").map(Value::address).orElse(new Address("127.0.0.1", 9190)),
        http.present("tls").map(ServerTlsSection::read));
  }
}
