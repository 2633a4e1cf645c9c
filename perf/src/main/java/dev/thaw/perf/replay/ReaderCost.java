package dev.thaw.perf.replay;

import static java.util.Objects.requireNonNull;

import com.sun.management.OperatingSystemMXBean;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.perf.report.PeerComparison;
import dev.thaw.perf.report.RatioTarget;
import dev.thaw.perf.report.RoundFigures;
import dev.thaw.perf.report.RunReport;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.FilledTopic;
import dev.thaw.perf.rig.IdleWait;
import dev.thaw.perf.rig.RecordChecksum;
import dev.thaw.perf.rig.ThawDeployment;
import dev.thaw.perf.rig.Workload;
import dev.thaw.storage.record.BatchBuffers;
import dev.thaw.storage.record.BatchStyle;
import dev.thaw.storage.replay.ColdBatches;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.parquet.ByteRanges;
import dev.thaw.storage.table.parquet.ChunkDecoder;
import dev.thaw.storage.table.parquet.ParquetFile;
import dev.thaw.storage.table.parquet.ParquetResources;
import dev.thaw.storage.table.parquet.RowGroup;
import dev.thaw.testkit.SeenRecord;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.roaringbitmap.RoaringBitmap;

/**
 * The CPU that it takes to turn one table into record batches, on all threads, with garbage
 * collection.
 */
public final class ReaderCost {
  private static final int FETCH_BYTES = 1 << 20;
  private static final int WARM_UP_READS = 5;

  private final ThawConfig config;
  private final TableIdentifier table;
  private final RecordChecksum produced;

  private ReaderCost(ThawDeployment deployment, FilledTopic filled) {
    this.config = deployment.config();
    this.table = deployment.tableId(filled.name());
    this.produced = filled.produced();
  }

  public static void measure(BenchmarkRig rig, RunReport report) throws IOException {
    ThawDeployment deployment = new ThawDeployment(rig);
    try (FilledTopic filled = Workload.plain(rig.records(), 1).create(rig.kafka())) {
      deployment.archive(filled);
      new ReaderCost(deployment, filled).compare(rig.rounds(), report);
    }
  }

  private void compare(int rounds, RunReport report) {
    BareLoop loop = new BareLoop();
    eachFile((loaded, file) -> loop.preload(loaded.io().newInputFile(file)));
    Consumer<Consumer<ByteBuf>> bareLoop = sink -> loop.run(wrapping(sink));
    List<Consumer<Consumer<ByteBuf>>> readers =
        List.of(this::coldPath, this::tuned, this::generic, bareLoop);
    // These runs parse and check every record, which the timed ones leave out.
    readers.forEach(this::check);
    // The JIT compiler's own CPU time counts too, so it is given time to finish.
    for (int i = 0; i < WARM_UP_READS; i++) {
      readers.forEach(this::millionsPerCpuSecond);
    }
    RoundFigures cold = new RoundFigures();
    RoundFigures tuned = new RoundFigures();
    RoundFigures generic = new RoundFigures();
    RoundFigures bare = new RoundFigures();
    RoundFigures.alternate(
        rounds,
        () -> cold.add(millionsPerCpuSecond(this::coldPath)),
        () -> tuned.add(millionsPerCpuSecond(this::tuned)),
        () -> generic.add(millionsPerCpuSecond(this::generic)),
        () -> bare.add(millionsPerCpuSecond(bareLoop)));
    compare(
        report,
        "cold records per CPU-second, with index, read-ahead and cache",
        cold,
        generic,
        bare);
    compare(report, "cold records per CPU-second, the tuned reader alone", tuned, generic, bare);
  }

  private static void compare(
      RunReport report, String what, RoundFigures thaw, RoundFigures generic, RoundFigures bare) {
    report.add(
        new PeerComparison(thaw, generic)
            .finding(what, "%.2f M", "Iceberg's generic reader", RatioTarget.atLeast(3)));
    report.add(
        new PeerComparison(thaw, bare)
            .finding("the same", "%.2f M", "a bare loop", RatioTarget.atLeast(0.75)));
  }

  private void check(Consumer<Consumer<ByteBuf>> reader) {
    RecordChecksum tally = new RecordChecksum(1);
    reader.accept(
        batches ->
            SeenRecord.parse(0, batches.nioBuffer())
                .forEach(record -> tally.add(0, record.offset(), requireNonNull(record.value()))));
    tally.requireSameAs(produced);
  }

  private double millionsPerCpuSecond(Consumer<Consumer<ByteBuf>> reader) {
    AtomicLong count = new AtomicLong();
    double start = cpuSeconds();
    reader.accept(
        batches -> {
          for (int at = 0; at < batches.writerIndex(); at += BatchBuffers.size(batches, at)) {
            count.addAndGet(batches.getInt(at + DefaultRecordBatch.RECORDS_COUNT_OFFSET));
          }
        });
    IdleWait.await(ReaderCost::cpuSeconds);
    double seconds = cpuSeconds() - start;
    if (count.get() != produced.count()) {
      throw new IllegalStateException("read " + count + " records, not " + produced.count());
    }
    return count.get() / seconds / 1e6;
  }

  private static double cpuSeconds() {
    return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime()
        / 1e9;
  }

  /** All that the proxy uses: index, read-ahead, cache and checksums, from an empty cache. */
  private void coldPath(Consumer<ByteBuf> sink) {
    try (ReplayService history = new ReplayService(config.catalog(), config.replay())) {
      ReplaySnapshot view =
          history.track(TableBinding.of(table.name(), table)).refresh().join().orElseThrow();
      long offset = 0;
      while (offset < produced.count()) {
        ColdBatches slice = view.read(0, offset, produced.count(), FETCH_BYTES).join();
        sink.accept(slice.batches());
        slice.batches().release();
        offset = slice.nextOffset();
      }
    }
  }

  private void tuned(Consumer<ByteBuf> sink) {
    try (ParquetResources resources = new ParquetResources(1)) {
      eachFile(
          (loaded, file) -> {
            FileIO io = resources.attach(loaded).io();
            for (RowGroup group : ParquetFile.open(io, file, ThawLayout.bind(loaded)).rowGroups()) {
              ChunkDecoder decoder = group.decoder(group.chunks().orElseThrow());
              try (ByteRanges pages = decoder.fetch(ByteRanges.Gaps.READ)) {
                decoder.decode(pages, BatchStyle.PLAIN, new RoaringBitmap(), wrapping(sink));
              }
            }
          });
    }
  }

  /** The same columns into the same batches, with reused rows and without page checksums. */
  private void generic(Consumer<ByteBuf> sink) {
    GenericBatches batches = new GenericBatches(FETCH_BYTES, wrapping(sink));
    eachFile(
        (loaded, file) ->
            batches.read(
                loaded.io().newInputFile(file), ThawLayout.bind(loaded).project(loaded.schema())));
  }

  private static Consumer<ByteBuffer> wrapping(Consumer<ByteBuf> sink) {
    return batches -> sink.accept(Unpooled.wrappedBuffer(batches));
  }

  private void eachFile(BiConsumer<Table, DataFile> read) {
    Catalog catalog = CatalogFactory.open(config.catalog());
    Table loaded = catalog.loadTable(table);
    FileIndex.EMPTY.updated(loaded, ThawLayout.bind(loaded)).files(0).stream()
        .sorted(Comparator.comparingLong(file -> file.offsets().min()))
        .forEachOrdered(file -> read.accept(loaded, file.file()));
    CatalogFactory.close(catalog);
  }
}
