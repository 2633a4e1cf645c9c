package dev.thaw.proxy.relay;

import dev.thaw.storage.failure.ThrottledLog;
import java.util.Map;
import java.util.Optional;

/**
 * Explains the failures of SASL mechanisms whose token names the host that the client dialled. Thaw
 * still relays them, since a broker can be set up to answer to Thaw's name. It is thread-safe.
 */
final class HostBoundLogins {
  private static final Map<String, String> EXPLANATIONS =
      Map.of(
          "AWS_MSK_IAM",
          "AWS_MSK_IAM signs the host that the client dialled. That is the proxy Thaw, and a broker"
              + " takes only its own. Use IAM with sasl.mechanism=OAUTHBEARER, which signs no"
              + " broker's host",
          "GSSAPI",
          "GSSAPI needs a Kerberos ticket for the host that the client dialled. That is the proxy"
              + " Thaw, and a broker takes tickets only for its own principal. Give the brokers'"
              + " listener the principal of Thaw's host, or use SCRAM or OAUTHBEARER");

  private final ThrottledLog log = new ThrottledLog(HostBoundLogins.class);

  /** Logs the failure, and returns what the client should be told. Empty for other mechanisms. */
  Optional<String> explain(String mechanism, String failure) {
    Optional<String> explanation = Optional.ofNullable(EXPLANATIONS.get(mechanism));
    explanation.ifPresent(
        text -> log.warn(mechanism + failure, "{}. A likely cause: {}", failure, text));
    return explanation;
  }
}
