package dev.thaw.storage.safety.claims;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.storage.table.catalog.CatalogSettings;
import java.util.Optional;
import java.util.UUID;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.catalog.Namespace;

/**
 * The Thaw processes that share their tables. Nothing in the catalog can name them, since claims
 * must outlive it, so the name comes from the config.
 *
 * @param catalog the catalog as people know it, for messages
 */
public record DeploymentIdentity(String id, String catalog) {
  public static DeploymentIdentity of(
      CatalogSettings catalog, Namespace namespace, Optional<String> groupId) {
    String basis =
        String.join(
            "\n",
            catalog.toString(),
            catalog.properties().getOrDefault(CatalogProperties.WAREHOUSE_LOCATION, ""),
            namespace.toString(),
            groupId.orElse(""));
    return new DeploymentIdentity(
        UUID.nameUUIDFromBytes(basis.getBytes(UTF_8)).toString(), catalog.toString());
  }
}
