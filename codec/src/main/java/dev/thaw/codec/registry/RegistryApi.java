package dev.thaw.codec.registry;

import dev.thaw.codec.framing.ApicurioIds;
import java.util.Optional;

/** The kind of registry, with the settings that only this kind has. */
public sealed interface RegistryApi {
  /**
   * Confluent's API, or a copy of it.
   *
   * @param context as in {@link QualifiedSubject}
   */
  record Confluent(Optional<String> context) implements RegistryApi {}

  /** Apicurio's own API, of version 2 or 3. */
  record Apicurio(ApicurioIds ids) implements RegistryApi {}

  /** AWS Glue. Its login is an access key, or else the SDK finds credentials as usual. */
  record Glue(String region) implements RegistryApi {
    /** Only the release's lib/aws has the SDK, and an operator may remove that folder. */
    public static boolean hasJars() {
      return Glue.class.getResource("/software/amazon/awssdk/services/glue/GlueClient.class")
          != null;
    }
  }
}
