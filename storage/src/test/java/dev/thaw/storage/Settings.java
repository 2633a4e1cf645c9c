package dev.thaw.storage;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.storage.archive.settings.ArchiveSettings;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.archive.settings.MaintenanceSettings;
import dev.thaw.storage.archive.settings.TrimRule;
import dev.thaw.storage.table.write.PartitionBy;
import dev.thaw.storage.table.write.ValueStore;
import dev.thaw.testkit.TestTopic;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Archive settings for tests, changed one at a time. */
public record Settings(
    Optional<Instant> from,
    long fileSize,
    Optional<List<PartitionBy>> partitionBy,
    Optional<TrimRule> trim,
    Optional<MaintenanceSettings> maintenance,
    ColumnSettings columns,
    ValueStore store,
    Optional<List<String>> filters) {
  public static final Settings DEFAULTS =
      new Settings(
          Optional.empty(),
          128 << 20,
          Optional.empty(),
          Optional.empty(),
          Optional.of(MaintenanceSettings.DEFAULTS),
          ColumnSettings.NONE,
          ValueStore.BOTH,
          Optional.empty());

  public Settings from(Instant time) {
    return new Settings(
        Optional.of(time), fileSize, partitionBy, trim, maintenance, columns, store, filters);
  }

  public Settings fileSize(long bytes) {
    return new Settings(from, bytes, partitionBy, trim, maintenance, columns, store, filters);
  }

  public Settings partitionBy(PartitionBy... fields) {
    return new Settings(
        from, fileSize, Optional.of(List.of(fields)), trim, maintenance, columns, store, filters);
  }

  public Settings trim(TrimRule rule) {
    return new Settings(
        from, fileSize, partitionBy, Optional.of(rule), maintenance, columns, store, filters);
  }

  public Settings maintenance(MaintenanceSettings settings) {
    return new Settings(
        from, fileSize, partitionBy, trim, Optional.of(settings), columns, store, filters);
  }

  public Settings withoutMaintenance() {
    return new Settings(
        from, fileSize, partitionBy, trim, Optional.empty(), columns, store, filters);
  }

  public Settings columns(ColumnSettings typed) {
    return new Settings(from, fileSize, partitionBy, trim, maintenance, typed, store, filters);
  }

  public Settings store(ValueStore how) {
    return new Settings(from, fileSize, partitionBy, trim, maintenance, columns, how, filters);
  }

  public Settings bloomFilters(String... names) {
    return new Settings(
        from,
        fileSize,
        partitionBy,
        trim,
        maintenance,
        columns,
        store,
        Optional.of(List.of(names)));
  }

  public ArchivedTopic of(TestTopic topic) {
    return new ArchivedTopic(
        topic.name(),
        TestTable.ID,
        Optional.empty(),
        new ArchiveSettings(
            Duration.ofMillis(200),
            from,
            fileSize,
            store,
            partitionBy,
            filters,
            trim,
            maintenance,
            Set.of()),
        columns,
        true,
        Optional.empty());
  }
}
