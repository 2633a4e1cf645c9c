package dev.thaw.storage.archive.settings;

import dev.thaw.storage.table.catalog.TableCreator;
import java.util.Collections;
import java.util.Optional;
import java.util.UUID;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;

/**
 * The {@code archiver:} block.
 *
 * @param namespace where the default group id is kept
 */
public record ArchiverGroupSettings(Optional<String> groupId, Namespace namespace) {
  private static final String PROPERTY = "thaw.archiver-group";
  private static final String PREFIX = "thaw-archiver-";

  /** The group's id, or an empty string if no archiver has made one yet. */
  public String findGroup(Catalog catalog) {
    return groupId.orElseGet(
        () ->
            catalog instanceof SupportsNamespaces namespaces
                    && namespaces.namespaceExists(namespace)
                ? namespaces.loadNamespaceMetadata(namespace).getOrDefault(PROPERTY, "")
                : "");
  }

  /** The default id is random and kept in the catalog, so archivers of one catalog share it. */
  public String findOrMakeGroup(Catalog catalog) {
    String found = findGroup(catalog);
    if (!found.isEmpty()) {
      return found;
    }
    String made = PREFIX + UUID.randomUUID().toString().substring(0, 8);
    try {
      SupportsNamespaces namespaces = (SupportsNamespaces) catalog;
      TableCreator.createNamespaceIfMissing(namespaces, namespace);
      // The REST client asks the map whether it has null, which Map.of refuses.
      namespaces.setProperties(namespace, Collections.singletonMap(PROPERTY, made));
      return made;
    } catch (RuntimeException e) {
      return Optional.of(findGroup(catalog))
          .filter(raced -> !raced.isEmpty())
          .orElseThrow(
              () ->
                  new IllegalStateException(
                      "cannot keep a group id in namespace %s. Set archiver.group-id"
                          .formatted(namespace),
                      e));
    }
  }
}
