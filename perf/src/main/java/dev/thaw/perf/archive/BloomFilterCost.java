package dev.thaw.perf.archive;

import dev.thaw.perf.archive.ArchiveContender.Cost;
import dev.thaw.perf.data.DataTopic;
import dev.thaw.perf.data.SampleData;
import dev.thaw.perf.report.PeerComparison;
import dev.thaw.perf.report.RatioTarget;
import dev.thaw.perf.report.RoundFigures;
import dev.thaw.perf.report.RunReport;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.ThawDeployment;
import dev.thaw.storage.table.layout.BloomFilterColumns;
import dev.thaw.storage.table.layout.ThawLayout;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.SnapshotSummary;

/** What Bloom filters add to an archive's size, and to the CPU time of archiving. */
public final class BloomFilterCost {
  private static final String PEER = "without filters";
  private static final int LARGE_TO_SMALL = 30;

  /** {@code named} goes into {@code bloom-filters}. */
  private record Shape(String label, String format, String store, String named) {}

  private static final Shape RAW = new Shape("raw bytes", "bytes", "both", "");
  private static final Shape BOTH = new Shape("`store: both`", "json", "both", "");
  private static final Shape COLUMNS = new Shape("`store: columns`", "json", "columns", "");
  private static final Shape NAMED =
      new Shape("`store: columns`, and two unique columns", "json", "columns", "id, reference");

  /** One shape, with or without filters. */
  private final class Contender implements ArchiveContender {
    private final Shape shape;
    private final boolean hasFilters;

    /** The size of the last table. */
    private long bytes;

    Contender(Shape shape, boolean hasFilters) {
      this.shape = shape;
      this.hasFilters = hasFilters;
    }

    @Override
    public Cost archive(DataTopic topic) {
      try {
        ThawDeployment deployment = new ThawDeployment(rig);
        deployment.createTablesWith(BloomFilterColumns.property(ThawLayout.KEY), hasFilters);
        String keys =
            "store: %s, bloom-filters: [%s]".formatted(shape.store, hasFilters ? shape.named : "");
        Cost cost = thaw.archive(topic, shape.format, keys, deployment);
        bytes = deployment.total(topic.topic().name(), SnapshotSummary.TOTAL_FILE_SIZE_PROP);
        return cost;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    RoundFigures bytesPerRecord(DataTopic topic) {
      warmUp(topic, 2, rig.span());
      return RoundFigures.constant(1, (double) bytes / topic.records());
    }

    double microsPerRecord(DataTopic large, DataTopic small) {
      Cost cost = margin(large, small, rig.span().dividedBy(2));
      return 1e6 * cost.cpuSeconds() / cost.records();
    }
  }

  private final BenchmarkRig rig;
  private final RunReport report;
  private final WarmArchiver thaw;

  private BloomFilterCost(BenchmarkRig rig, RunReport report, WarmArchiver thaw) {
    this.rig = rig;
    this.report = report;
    this.thaw = thaw;
  }

  public static void measure(BenchmarkRig rig, RunReport report, Set<SampleData> datasets)
      throws IOException {
    try (WarmArchiver thaw = WarmArchiver.ofThisBuild(rig)) {
      BloomFilterCost cost = new BloomFilterCost(rig, report, thaw);
      if (datasets.contains(SampleData.JSON)) {
        cost.measure(SampleData.JSON, List.of(RAW, BOTH, COLUMNS, NAMED));
      }
      if (datasets.contains(SampleData.WIDE)) {
        cost.measure(SampleData.WIDE, List.of(COLUMNS));
      }
    }
  }

  private void measure(SampleData data, List<Shape> shapes) throws IOException {
    int records = data.recordsFor(rig.records());
    int few = Math.max(1, records / LARGE_TO_SMALL);
    try (DataTopic large = DataTopic.create(rig.kafka(), data, records, false);
        DataTopic small = DataTopic.create(rig.kafka(), data, few, false)) {
      shapes.forEach(shape -> compare(shape, large, small));
    }
  }

  private void compare(Shape shape, DataTopic large, DataTopic small) {
    Contender with = new Contender(shape, true);
    Contender without = new Contender(shape, false);
    String what = large.data().label() + ", " + shape.label;
    // Finding the sizes also warms the archiver up.
    report.add(
        "Bytes stored per record with Bloom filters",
        new PeerComparison(with.bytesPerRecord(large), without.bytesPerRecord(large))
            .finding(what, "%.2f", PEER, RatioTarget.atMost(1.05)));
    report.add(
        "CPU-seconds per million records archived with Bloom filters",
        PeerComparison.of(
                rig.rounds(),
                () -> with.microsPerRecord(large, small),
                () -> without.microsPerRecord(large, small))
            .finding(what, "%.2f", PEER, RatioTarget.atMost(1.1)));
  }
}
