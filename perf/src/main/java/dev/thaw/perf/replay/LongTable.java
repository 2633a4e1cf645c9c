package dev.thaw.perf.replay;

import dev.thaw.perf.rig.ThawDeployment;
import dev.thaw.perf.rig.Workload;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.SparkRows;
import dev.thaw.testkit.TestTopic;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.apache.kafka.common.record.TimestampType;

/**
 * A topic whose table has very many files. Only the first and the last few exist. The others are
 * manifest entries with the statistics that their files would have.
 */
final class LongTable {
  static final String PATTERN = "long-.*";

  private static final int PARTITIONS = 32;
  private static final int ROWS = 10;
  private static final int REAL_AT_EACH_END = 20;
  private static final int FILES_PER_MANIFEST = 10_000;

  final TestTopic topic;
  final Table table;
  private final DataFile model;
  private final boolean isArchive;
  private long nextFile;

  private LongTable(TestTopic topic, Table table, DataFile model, boolean isArchive) {
    this.topic = topic;
    this.table = table;
    this.model = model;
    this.isArchive = isArchive;
  }

  /** Spark's layout, unpartitioned, with rows of all partitions in each file. */
  static LongTable foreign(KafkaCluster kafka, Catalog catalog, int files) {
    TestTopic topic = kafka.newTopic("long", PARTITIONS).skip(ROWS);
    LakeTable lake =
        LakeTable.create(
            catalog, "coldset." + ThawLayout.tableName(topic.name()), SparkRows.SCHEMA);
    List<DataFile> first =
        IntStream.range(0, REAL_AT_EACH_END).mapToObj(file -> real(lake, topic, file)).toList();
    LongTable made = new LongTable(topic, lake.table(), first.get(0), false);
    made.fill(
        files,
        file ->
            file < REAL_AT_EACH_END
                ? first.get((int) file)
                : file >= files - REAL_AT_EACH_END ? real(lake, topic, file) : made.phantom(file));
    return made;
  }

  /** Thaw's own layout, with one partition in each file. */
  static LongTable archive(
      KafkaCluster kafka, ThawDeployment deployment, Catalog catalog, int files) {
    TestTopic topic = kafka.newTopic("long", PARTITIONS).append(ROWS);
    deployment.clear();
    deployment.archive(topic, "archive: {trim-kafka: {keep-records: 0}}");
    Table table = catalog.loadTable(deployment.tableId(topic.name()));
    DataFile model = SnapshotChanges.builderFor(table).build().addedDataFiles().iterator().next();
    LongTable made = new LongTable(topic, table, model, true);
    made.nextFile = PARTITIONS;
    made.fill(files, made::phantom);
    return made;
  }

  /** Commits one more file, as a writer does. */
  void append() {
    long file = nextFile++;
    table
        .newFastAppend()
        .appendFile(isArchive ? phantom(file) : real(new LakeTable(table), topic, file))
        .commit();
  }

  private void fill(int files, LongFunction<DataFile> fileAt) {
    System.err.printf(Locale.ROOT, "Listing %,d files%n", files);
    while (nextFile < files) {
      AppendFiles append = table.newFastAppend();
      for (int i = 0; i < FILES_PER_MANIFEST && nextFile < files; i++) {
        append.appendFile(fileAt.apply(nextFile++));
      }
      append.commit();
    }
  }

  private static DataFile real(LakeTable lake, TestTopic topic, long file) {
    SplittableRandom random = new SplittableRandom(file);
    List<SeenRecord> records = new ArrayList<>();
    for (int row = 0; row < ROWS * PARTITIONS; row++) {
      long offset = file * ROWS + row / PARTITIONS;
      records.add(
          new SeenRecord(
              row % PARTITIONS,
              offset,
              offset,
              TimestampType.CREATE_TIME,
              null,
              ByteBuffer.wrap(Workload.value(random, offset)),
              List.of()));
    }
    return lake.write(SparkRows.of(topic.name(), records)).get(0);
  }

  private DataFile phantom(long file) {
    long first = (isArchive ? file / PARTITIONS : file) * ROWS;
    int offsets = table.schema().findField(isArchive ? ThawLayout.OFFSET : "offset").fieldId();
    Map<Integer, ByteBuffer> lower = new HashMap<>(model.lowerBounds());
    Map<Integer, ByteBuffer> upper = new HashMap<>(model.upperBounds());
    lower.put(offsets, Conversions.toByteBuffer(Types.LongType.get(), first));
    upper.put(offsets, Conversions.toByteBuffer(Types.LongType.get(), first + ROWS - 1));
    DataFiles.Builder builder =
        DataFiles.builder(table.spec())
            .withPath(table.locationProvider().newDataLocation(UUID.randomUUID() + ".parquet"))
            .withFileSizeInBytes(model.fileSizeInBytes())
            .withSplitOffsets(model.splitOffsets())
            .withMetrics(
                new Metrics(
                    model.recordCount(),
                    model.columnSizes(),
                    model.valueCounts(),
                    model.nullValueCounts(),
                    model.nanValueCounts(),
                    lower,
                    upper));
    return isArchive
        ? builder.withPartitionValues(List.of(String.valueOf(file % PARTITIONS))).build()
        : builder.build();
  }
}
