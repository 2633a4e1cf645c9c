package dev.thaw.app.http.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.thaw.proxy.log.SafeText;
import dev.thaw.storage.inspect.TopicStatus;
import dev.thaw.storage.record.Range;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** Writes the overview as a page with no script. All outside text goes through {@link #text}. */
final class StatusPage {
  /** More rows than this would be slow to draw and of no use to read. */
  private static final int MAX_ROWS = 2000;

  private static final String FRAME = frame();

  private final StringBuilder html = new StringBuilder();
  private int rows;

  private StatusPage() {}

  /** {@code stopped} says, by topic, what has stopped in this process. */
  static String of(StatusOverview overview, Map<String, String> stopped, Instant now) {
    StatusPage page = new StatusPage();
    overview.failure().ifPresent(page::fault);
    new TreeMap<>(stopped).forEach((topic, cause) -> page.fault(topic + ": " + cause));
    if (overview.topics().isEmpty() && overview.failure().isEmpty()) {
      page.html.append("<p>No topic has history here. List some under <code>topics:</code>.</p>");
    }
    overview.topics().forEach(page::topic);
    page.add("<footer>As of %d s ago. ", Duration.between(overview.taken(), now).toSeconds());
    if (page.rows > MAX_ROWS) {
      page.add("Only the first %,d of %,d partitions are shown. ", MAX_ROWS, page.rows);
    }
    page.html.append(
        "Replay rates are this replica's. <code>thaw status</code> says what holds archiving or"
            + " trimming back.</footer>");
    return FRAME.replace("<!--topics-->", page.html);
  }

  private void topic(StatusOverview.Topic topic) {
    TopicStatus status = topic.status();
    add(
        "<section><h2>%s <small>%s</small></h2>",
        text(status.topic()), text(status.table().toString()));
    status.fault().ifPresent(this::fault);
    status.warnings().forEach(warning -> add("<p>The table has %s</p>", text(warning)));
    List<TopicStatus.Partition> shown =
        status.partitions().stream().limit(Math.max(0, MAX_ROWS - rows)).toList();
    rows += status.partitions().size();
    if (!shown.isEmpty()) {
      html.append(
          "<table><tr><th>partition<th class=wide>offsets<th>watermark<th>lag<th>in"
              + " holes<th>replay");
      shown.forEach(partition -> row(topic, partition));
      html.append("</table>");
    }
    html.append("</section>\n");
  }

  private void row(StatusOverview.Topic topic, TopicStatus.Partition partition) {
    Range hot = partition.hot();
    Range cold = partition.cold().orElse(new Range(hot.from(), hot.from()));
    Range all = new Range(cold.from(), Math.max(cold.to(), hot.to()));
    long watermark = topic.watermark(partition);
    add(
        "<tr><td>%d<td class=wide><span>%,d</span><div class=bar>",
        partition.partition(), all.from());
    bar("kafka", "in Kafka", hot, all);
    bar("iceberg", "in Iceberg", cold, all);
    bar(
        "both",
        "in both",
        new Range(Math.max(hot.from(), cold.from()), Math.min(hot.to(), cold.to())),
        all);
    partition.holes().forEach(hole -> bar("hole", "a hole", hole, all));
    add(
        "<b style=\"left:%.3f%%\"></b></div><span>%,d</span>",
        percent(watermark - all.from(), all), all.to());
    add(
        "<td>%,d<td>%,d<td>%,d<td>%s",
        watermark, partition.lag(), partition.holeOffsets(), rate(topic.rate(partition)));
  }

  private void bar(String kind, String meaning, Range range, Range all) {
    if (!range.isEmpty()) {
      add(
          "<i class=%s title=\"%s: %s\" style=\"left:%.3f%%;width:%.3f%%\"></i>",
          kind,
          meaning,
          range,
          percent(range.from() - all.from(), all),
          percent(range.size(), all));
    }
  }

  private void fault(String message) {
    add("<p class=fault>%s</p>", text(message));
  }

  @SuppressWarnings("AnnotateFormatMethod") // Error Prone's annotations are not a dependency.
  private void add(String format, Object... arguments) {
    html.append(String.format(Locale.ROOT, format, arguments));
  }

  private static double percent(long offsets, Range all) {
    return Math.max(0, Math.min(100, 100.0 * offsets / Math.max(1, all.size())));
  }

  private static String rate(double bytesPerSecond) {
    if (bytesPerSecond == 0) {
      return "idle";
    }
    return bytesPerSecond < 1e6
        ? String.format(Locale.ROOT, "%.1f kB/s", bytesPerSecond / 1e3)
        : String.format(Locale.ROOT, "%.1f MB/s", bytesPerSecond / 1e6);
  }

  /** Escapes the content of an element. No text from outside goes into an attribute. */
  private static String text(String raw) {
    return SafeText.of(raw).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
  }

  private static String frame() {
    try (InputStream in = requireNonNull(StatusPage.class.getResourceAsStream("page.html"))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
