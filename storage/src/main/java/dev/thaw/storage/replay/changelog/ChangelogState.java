package dev.thaw.storage.replay.changelog;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.replay.load.BadRows;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Table;

/**
 * What a changelog says of itself, in a table property that each of its commits replaces. The names
 * of all components are stored: see docs/format.md.
 *
 * @param revision counts the commits, so that a writer notices another's
 * @param settings the config that was fixed at first use
 * @param keys how many keys the source has
 * @param notesSince when the notes were last written anew, in milliseconds
 */
record ChangelogState(
    long revision,
    int partitions,
    Map<String, String> settings,
    Shape shape,
    Position position,
    long keys,
    BadRows badRows,
    long notesSince) {
  static final String PROPERTY = "thaw.changelog";

  private static final ObjectMapper JSON =
      new ObjectMapper()
          .setPropertyNamingStrategy(PropertyNamingStrategies.KEBAB_CASE)
          .enable(DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES);

  /**
   * The source table, and how its rows were last encoded.
   *
   * @param key the field ids of the key's columns
   * @param keySchemaId -1 for a format without a schema, as is {@code valueSchemaId}
   */
  record Shape(
      String table,
      String tableUuid,
      String schema,
      List<Integer> key,
      String keyFormat,
      int keySchemaId,
      int valueSchemaId) {}

  /**
   * A state of the source.
   *
   * @param snapshot its id, or {@link #EMPTY} or {@link #UNKNOWN}
   * @param time when the source got that state, in milliseconds
   */
  record Position(long snapshot, long time) {
    /** The source had no snapshot. */
    static final long EMPTY = -1;

    /** What was sent is no snapshot's rows, so only the notes tell what it is. */
    static final long UNKNOWN = -2;

    Position unknown() {
      return new Position(UNKNOWN, time);
    }
  }

  static ChangelogState of(Table changelog) {
    try {
      return JSON.readValue(
          changelog.properties().getOrDefault(PROPERTY, ""), ChangelogState.class);
    } catch (JsonProcessingException e) {
      throw new UnusableTableException(
          "the property %s of table %s is damaged. Set it again from an older metadata file"
              .formatted(PROPERTY, changelog.name()));
    }
  }

  /** The notes are a partition of the changelog, after those that consumers get. */
  int notesPartition() {
    return partitions;
  }

  String toJson() {
    try {
      return JSON.writeValueAsString(this);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
