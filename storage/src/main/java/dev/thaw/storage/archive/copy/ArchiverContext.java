package dev.thaw.storage.archive.copy;

import dev.thaw.codec.SchemaRegistry;
import dev.thaw.codec.TypedColumns;
import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.maintain.ColumnRefill;
import dev.thaw.storage.archive.maintain.TableMaintenance;
import dev.thaw.storage.archive.maintain.TableRetyper;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.archive.settings.ArchiverActivity;
import dev.thaw.storage.archive.settings.MaintenanceSettings;
import dev.thaw.storage.archive.trim.GroupLookup;
import dev.thaw.storage.kafka.AdminFutures;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.safety.claims.ClaimLog;
import dev.thaw.storage.table.layout.TopicIdentity;
import dev.thaw.storage.table.progress.ProgressFormat;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.kafka.clients.admin.Admin;

/**
 * The clients that all topics' archiving shares. It closes none of them.
 *
 * @param group the consumer group of this deployment's archivers
 */
public record ArchiverContext(
    Map<String, Object> clientProperties,
    Admin admin,
    Catalog catalog,
    SchemaRegistry registry,
    ClaimLog claims,
    GroupLookup groups,
    String group,
    CopyThreads threads,
    InstantSource clock) {
  /** Hears how archiving goes, from any thread. */
  public interface Listener {
    /** A run has read {@code done} of its {@code total} offsets. */
    default void progress(String topic, long done, long total) {}

    default void committed(String topic, long records, long undecoded) {}

    /** The latest rows have passed over this many more records, which have no usable key. */
    default void withoutKey(String topic, long records) {}

    /** Maintenance has read this much of data files. */
    default void read(long requests, long bytes) {}

    /** An activity has stopped for this cause. An empty cause means that it has resumed. */
    default void stopped(String topic, ArchiverActivity activity, Optional<String> cause) {}
  }

  public TopicReader newReader() {
    return new TopicReader(clientProperties);
  }

  public ArchiveTable open(String topic, TableIdentifier table) {
    KafkaTopic source = KafkaTopic.describe(admin, topic);
    return new ArchiveTable(catalog.loadTable(table), source, clock);
  }

  /** Also opens the table of a topic that was deleted, since its rows must still expire. */
  public ArchiveTable openToMaintain(ArchivedTopic topic) {
    Table table = catalog.loadTable(topic.table());
    TopicIdentity archived = TopicIdentity.of(table);
    String cluster = AdminFutures.get(admin.describeCluster().clusterId(), "describe the cluster");
    archived.require(new TopicIdentity(cluster, topic.name(), archived.topicId()), table.name());
    int partitions = ProgressFormat.partitionCount(table.properties());
    return new ArchiveTable(table, KafkaTopic.ofTable(admin, archived, partitions), clock);
  }

  public TableMaintenance maintenance(
      ArchivedTopic topic, ArchiveTable table, MaintenanceSettings settings) {
    return new TableMaintenance(
        table, settings, topic.settings().fileSize(), refill(topic, table), clock);
  }

  /** Returns nothing for a topic without typed columns. */
  Optional<ColumnRefill> refill(ArchivedTopic topic, ArchiveTable table) {
    Supplier<TypedColumns> columns =
        () -> new TypedColumns(table.iceberg(), topic.columns(), registry);
    return topic.columns().isTyped()
        ? Optional.of(new ColumnRefill(table, columns, topic.settings(), clock))
        : Optional.empty();
  }

  public TableRetyper retype(ArchivedTopic topic, Optional<Instant> from) {
    return new TableRetyper(open(topic.name(), topic.table()), topic, registry, from, clock);
  }
}
