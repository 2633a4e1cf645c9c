package dev.thaw.proxy.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.ThrottledLog;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A port's TLS. Event loops call {@link #context} for each new connection, and a timer calls {@link
 * #reloadIfChanged}. A new certificate replaces the old one only once it matches its key.
 */
public final class ServerTls {
  private static final Logger LOG = LoggerFactory.getLogger(ServerTls.class);

  private record Loaded(SslContext context, Instant expiry) {}

  private final ThrottledLog log = new ThrottledLog(ServerTls.class);
  private final KeyFiles keys;
  private final Optional<Path> clientCa;
  private List<String> contents;
  private volatile Loaded loaded;

  /** With {@code clientCa}, a client needs a certificate that was signed by one in that file. */
  public ServerTls(KeyFiles keys, Optional<Path> clientCa)
      throws IOException, GeneralSecurityException {
    this.keys = keys;
    this.clientCa = clientCa;
    this.contents = read(keys, clientCa);
    this.loaded = load(keys, clientCa);
  }

  public SslContext context() {
    return loaded.context;
  }

  public Instant expiry() {
    return loaded.expiry;
  }

  /** Blocks. Files that cannot be used leave the old certificate in place. */
  public synchronized void reloadIfChanged() {
    try {
      List<String> now = read(keys, clientCa);
      if (!now.equals(contents)) {
        loaded = load(keys, clientCa);
        contents = now;
        LOG.info("Reloaded the certificate in {}. It expires at {}", keys.paths().get(0), expiry());
      }
    } catch (IOException | GeneralSecurityException | RuntimeException e) {
      String cause = ErrorCauses.describe(e);
      log.warn(
          cause,
          "Keeping the old certificate, since {} cannot be used: {}",
          keys.paths().get(0),
          cause);
    }
  }

  /** Returns the files' contents, since a copy or a mount may keep their times unchanged. */
  private static List<String> read(KeyFiles keys, Optional<Path> clientCa) throws IOException {
    List<String> contents = new ArrayList<>();
    for (Path file : Stream.concat(keys.paths().stream(), clientCa.stream()).toList()) {
      contents.add(Files.readString(file, ISO_8859_1));
    }
    return contents;
  }

  private static Loaded load(KeyFiles keys, Optional<Path> clientCa)
      throws IOException, GeneralSecurityException {
    TlsIdentity identity = identity(keys);
    SslContextBuilder builder =
        SslContextBuilder.forServer(identity.key(), identity.chain()).sslProvider(SslProvider.JDK);
    if (clientCa.isPresent()) {
      builder.trustManager(TlsFiles.certificates(clientCa.get())).clientAuth(ClientAuth.REQUIRE);
    }
    return new Loaded(builder.build(), identity.chain().get(0).getNotAfter().toInstant());
  }

  private static TlsIdentity identity(KeyFiles keys) throws IOException, GeneralSecurityException {
    if (keys instanceof KeyFiles.Store store) {
      return TlsIdentity.ofStore(store.file(), store.password(), store.keyPassword());
    }
    KeyFiles.Pem pem = (KeyFiles.Pem) keys;
    return TlsIdentity.ofPem(pem.certificate(), pem.key());
  }
}
