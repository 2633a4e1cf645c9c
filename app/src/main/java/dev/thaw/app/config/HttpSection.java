package dev.thaw.app.config;

import dev.thaw.app.http.HttpSettings;
import dev.thaw.protocol.HostPort;

/** Reads {@code http:}. */
final class HttpSection {
  private HttpSection() {}

  static HttpSettings read(YamlBlock root) {
    YamlBlock http = root.mapping("http", "listen", "tls");
    return new HttpSettings(
        http.get("listen", YamlValue::address, new HostPort("127.0.0.1", 9190)),
        http.present("tls").map(ServerTlsSection::read));
  }
}
