package dev.thaw.perf.report;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Replay speeds as bars: the median, with a line over the range of the rounds. */
public final class SpeedChart {
  private static final List<String> NAMES =
      List.of("Thaw, from Iceberg", "the broker's local log", "Kafka tiered storage");
  private static final List<String> COLOURS = List.of("#0072b2", "#999999", "#e69f00");
  private static final int LEFT = 230;
  private static final int TOP = 70;
  private static final int BAR_ROOM = 500;
  private static final int BAR = 16;
  private static final int GROUP = 3 * BAR + 14;

  private final Map<String, List<RoundFigures>> groups = new LinkedHashMap<>();

  /** In MB a second. */
  public void add(String workload, RoundFigures thaw, RoundFigures broker, RoundFigures tiered) {
    groups.put(workload, List.of(thaw, broker, tiered));
  }

  boolean isEmpty() {
    return groups.isEmpty();
  }

  String svg() {
    double scale =
        BAR_ROOM
            / groups.values().stream()
                .flatMap(List::stream)
                .mapToDouble(RoundFigures::max)
                .max()
                .orElseThrow();
    List<String> parts = new ArrayList<>();
    parts.add(
        String.format(
            Locale.ROOT,
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 800 %1$d' width='800'"
                + " height='%1$d' font-family='sans-serif' font-size='11'>",
            TOP + GROUP * groups.size()));
    parts.add("<rect width='100%' height='100%' fill='white'/>");
    parts.add(
        "<text x='16' y='26' font-size='16'>A Java consumer replays a topic: MB of values a"
            + " second</text>");
    for (int i = 0; i < NAMES.size(); i++) {
      parts.add(bar(LEFT + 180 * i, 40, BAR, i));
      parts.add(text(LEFT + 180 * i + BAR + 6, 40, "start", NAMES.get(i)));
    }
    int top = TOP;
    for (Map.Entry<String, List<RoundFigures>> group : groups.entrySet()) {
      parts.add(text(LEFT - 10, top + BAR, "end", group.getKey()));
      for (int i = 0; i < NAMES.size(); i++) {
        RoundFigures speed = group.getValue().get(i);
        int y = top + i * BAR;
        parts.add(bar(LEFT, y, speed.median() * scale, i));
        parts.add(
            String.format(
                Locale.ROOT,
                "<path d='M%.0f %dH%.0f' stroke='black'/>",
                LEFT + speed.min() * scale,
                y + BAR / 2 - 1,
                LEFT + speed.max() * scale));
        parts.add(text(LEFT + speed.max() * scale + 6, y, "start", speed.as("%,.0f")));
      }
      top += GROUP;
    }
    return String.join("\n", parts) + "\n</svg>\n";
  }

  private static String bar(int x, int y, double width, int contender) {
    return String.format(
        Locale.ROOT,
        "<rect x='%d' y='%d' width='%.0f' height='%d' fill='%s'/>",
        x,
        y,
        width,
        BAR - 2,
        COLOURS.get(contender));
  }

  private static String text(double x, int y, String anchor, String text) {
    return String.format(
        Locale.ROOT, "<text x='%.0f' y='%d' text-anchor='%s'>%s</text>", x, y + 11, anchor, text);
  }
}
