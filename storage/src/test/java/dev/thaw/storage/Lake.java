package dev.thaw.storage;

import static org.awaitility.Awaitility.await;

import dev.thaw.storage.replay.ContentsReaderFactory;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.settings.ReadSettings;
import dev.thaw.storage.replay.settings.RebuildSettings;
import dev.thaw.storage.replay.settings.ReplaySettings;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.storage.table.catalog.CatalogSettings;
import dev.thaw.storage.table.catalog.SyncingFileIO;
import dev.thaw.storage.table.layout.LayoutSettings;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeededRecords;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.StorageFaults;
import dev.thaw.testkit.TestSchemas;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.utils.Utils;

/** A catalog of other writers' tables, and what a consumer would get from them. */
public final class Lake implements AutoCloseable {
  public static final TableIdentifier ID = TableIdentifier.of("lake", "events");

  public final StorageFaults faults = new StorageFaults();
  public final Catalog catalog;
  private final Path folder;
  private final List<ReplayService> opened = new ArrayList<>();

  public Lake(Path folder) {
    this.folder = folder;
    this.catalog = CatalogFactory.openOrCreate(CatalogSettings.embedded(folder));
  }

  public LakeTable create(String schema) {
    return LakeTable.create(catalog, ID.toString(), TestSchemas.of(schema));
  }

  public LakeTable create(
      Schema schema,
      UnaryOperator<PartitionSpec.Builder> partitioning,
      Map<String, String> properties) {
    return LakeTable.create(catalog, ID.toString(), schema, partitioning, properties);
  }

  /** Like a replica that has just started. */
  public ReplayService history(long memory, long spillLimit, ContentsReaderFactory access) {
    CatalogSettings plain = CatalogSettings.embedded(folder);
    Map<String, String> watched = new HashMap<>(plain.properties());
    watched.putAll(faults.catalogProperties(SyncingFileIO.class));
    ReplayService history =
        new ReplayService(
            new CatalogSettings(plain.name(), watched),
            new ReplaySettings(
                memory,
                folder.resolve("spill"),
                spillLimit,
                Duration.ofHours(1),
                Optional.of(folder.toString())),
            access);
    opened.add(history);
    return history;
  }

  public ReplayService history() {
    return history(32 << 20, 1 << 30, ContentsReaderFactory.serving(Optional.empty()));
  }

  public ReplaySnapshot view(LayoutSettings layout, Optional<RebuildSettings> rebuild) {
    return view(
        history(),
        new TableBinding("events", ID, new ReadSettings(layout, rebuild, false), Optional.empty()));
  }

  public ReplaySnapshot view() {
    return view(LayoutSettings.DETECT, Optional.empty());
  }

  public static ReplaySnapshot view(ReplayService history, TableBinding table) {
    return history.track(table).refresh().join().orElseThrow();
  }

  /** Partition by partition. */
  public static List<SeenRecord> replay(ReplaySnapshot view) {
    List<SeenRecord> records = new ArrayList<>();
    new TreeMap<>(view.contents().coverage())
        .forEach(
            (partition, coverage) ->
                records.addAll(
                    TestTable.replay(view, partition, coverage.start(), coverage.end(), 1 << 20)));
    return records;
  }

  /** Ordinary times, a second apart, which every layout can hold. */
  public static List<SeenRecord> records(long seed, int partitions, int each) {
    SeededRecords seeded = new SeededRecords(seed);
    List<SeenRecord> records = new ArrayList<>();
    for (int partition = 0; partition < partitions; partition++) {
      for (int i = 0; i < each; i++) {
        SeenRecord any = seeded.next(partition, partition * 1000L + i + i / 10);
        records.add(
            new SeenRecord(
                partition,
                any.offset(),
                1_700_000_000_000L + i * 1001L,
                i / 20 % 4 == 3 ? TimestampType.LOG_APPEND_TIME : TimestampType.CREATE_TIME,
                any.key(),
                any.value(),
                any.headers()));
      }
    }
    return records;
  }

  public static String text(ByteBuffer bytes) {
    return bytes == null ? null : Utils.utf8(bytes);
  }

  @Override
  public void close() {
    opened.forEach(ReplayService::close);
    CatalogFactory.close(catalog);
    await()
        .alias("cold memory is given back")
        .pollDelay(Duration.ZERO)
        .until(() -> opened.stream().allMatch(history -> history.memoryUsed() == 0));
  }
}
