package dev.thaw.storage.sql.view;

import static dev.thaw.storage.table.index.SchemaHistory.FIRST_VIEW_SCHEMA_ID;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.thaw.storage.failure.UnusableTableException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.util.JsonUtil;

/**
 * Edits table metadata in the specification's JSON. Iceberg's builder is made for commits: it
 * renumbers what it is given, and keeps a history.
 */
final class MetadataJson {
  /** Scratch files have no partitioning. The id is far from any that the table may give out. */
  private static final int SCRATCH_SPEC_ID = 1_000_000;

  private static final int MAX_FORMAT_VERSION = 3;

  private final ObjectNode json;

  MetadataJson(TableMetadata metadata) {
    json = parse(TableMetadataParser.toJson(metadata));
  }

  TableMetadata build() {
    return TableMetadataParser.fromJson(json);
  }

  TableMetadata build(String location) {
    return TableMetadataParser.fromJson(location, json);
  }

  MetadataJson set(String key, Object value) {
    json.set(key, JsonUtil.mapper().valueToTree(value));
    return this;
  }

  /** Prepares the table for scratch files and deletes. Manifests of version 1 stay readable. */
  MetadataJson forScratchFiles() {
    int version = json.path("format-version").asInt();
    if (version > MAX_FORMAT_VERSION) {
      throw new UnusableTableException(
          "its table has format version %d, and Thaw knows up to %d"
              .formatted(version, MAX_FORMAT_VERSION));
    }
    json.put("format-version", Math.max(2, version));
    json.put("last-sequence-number", json.path("last-sequence-number").asLong());
    json.withArrayProperty("partition-specs")
        .addObject()
        .put("spec-id", SCRATCH_SPEC_ID)
        .putArray("fields");
    json.put("default-spec-id", SCRATCH_SPEC_ID);
    json.remove(List.of("metadata-log", "statistics", "partition-statistics"));
    return this;
  }

  /** Keeps only these snapshots, without their ancestors. The last becomes the current one. */
  MetadataJson snapshots(List<Snapshot> snapshots) {
    json.remove(List.of("refs", "current-snapshot-id"));
    ArrayNode all = json.putArray("snapshots");
    ArrayNode log = json.putArray("snapshot-log");
    for (Snapshot snapshot : snapshots) {
      ObjectNode entry = parse(SnapshotParser.toJson(snapshot));
      entry.remove("parent-snapshot-id");
      // An incremental reader must not mistake the snapshot's files for new ones.
      entry.withObjectProperty("summary").put("operation", DataOperations.OVERWRITE);
      all.add(entry);
      json.put("current-snapshot-id", snapshot.snapshotId());
      json.put("last-updated-ms", snapshot.timestampMillis());
      log.removeAll()
          .addObject()
          .put("timestamp-ms", snapshot.timestampMillis())
          .put("snapshot-id", snapshot.snapshotId());
    }
    return this;
  }

  /**
   * Drops the snapshots' totals before a change that Iceberg would miscount, because engines answer
   * {@code count(*)} from them. Later snapshots then have no totals either.
   */
  MetadataJson withoutTotals() {
    for (JsonNode snapshot : json.path("snapshots")) {
      ObjectNode summary = snapshot.withObjectProperty("summary");
      summary.properties().removeIf(entry -> entry.getKey().startsWith("total-"));
    }
    return this;
  }

  /** Adds the schemas that only {@code other} has, and takes its current one. */
  MetadataJson columnsOf(TableMetadata other) {
    ArrayNode schemas = json.withArrayProperty("schemas");
    Set<Integer> known = new HashSet<>();
    schemas.forEach(schema -> known.add(schema.path("schema-id").asInt()));
    other.schemas().stream()
        .filter(schema -> !known.contains(schema.schemaId()))
        .forEach(schema -> schemas.add(parse(SchemaParser.toJson(schema))));
    json.put("current-schema-id", other.currentSchemaId());
    json.put("last-column-id", other.lastColumnId());
    return this;
  }

  /** Makes this the current schema, under an id that only views use. Later ids are higher. */
  MetadataJson viewSchema(Schema schema) {
    json.withArrayProperty("schemas")
        .add(parse(SchemaParser.toJson(schema)).put("schema-id", FIRST_VIEW_SCHEMA_ID));
    json.put("current-schema-id", FIRST_VIEW_SCHEMA_ID);
    return this;
  }

  /** Lets any column be null, since Thaw cannot know what another writer would put there. */
  static Schema allOptional(Schema schema) {
    ObjectNode relaxed = parse(SchemaParser.toJson(schema));
    relaxed.remove("identifier-field-ids");
    relax(relaxed);
    return SchemaParser.fromJson(relaxed);
  }

  static Snapshot dated(Snapshot snapshot, long millis) {
    return SnapshotParser.fromJson(
        parse(SnapshotParser.toJson(snapshot)).put("timestamp-ms", millis).toString());
  }

  private static void relax(JsonNode node) {
    if (node instanceof ObjectNode object) {
      Stream.of("required", "element-required", "value-required")
          .filter(object::has)
          .forEach(key -> object.put(key, false));
      Stream.of("fields", "type", "element", "value")
          .map(object::path)
          .forEach(MetadataJson::relax);
    } else {
      node.forEach(MetadataJson::relax);
    }
  }

  private static ObjectNode parse(String text) {
    return JsonUtil.parse(text, node -> (ObjectNode) node);
  }
}
