package dev.thaw.perf.report;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Gathers what the parts of a run find, as Markdown tables. */
public final class RunReport {
  private static final String COMPARISONS = "Beside the peers";
  private static final String CHART = "replay.svg";

  private final Map<String, List<String>> tables = new LinkedHashMap<>();
  private final SpeedChart chart = new SpeedChart();

  public RunReport() {
    // It comes first, whichever part runs first.
    tables.put(COMPARISONS, new ArrayList<>());
  }

  public void add(ReportRow finding) {
    add(COMPARISONS, finding);
  }

  public void add(String table, ReportRow finding) {
    add(table, ReportRow.HEADINGS, finding.cells());
  }

  public void add(String table, List<String> headings, List<String> cells) {
    List<String> lines = tables.computeIfAbsent(table, title -> new ArrayList<>());
    if (lines.isEmpty()) {
      lines.add(line(headings));
      lines.add(line(Collections.nCopies(headings.size(), "---")));
    }
    lines.add(line(cells));
    System.err.println(line(cells));
  }

  public SpeedChart chart() {
    return chart;
  }

  /** Returns the Markdown that it wrote. */
  public String write(Path folder, String conditions) throws IOException {
    Files.createDirectories(folder);
    StringBuilder text = new StringBuilder("# Benchmark results\n\n" + conditions + "\n");
    if (!chart.isEmpty()) {
      Files.writeString(folder.resolve(CHART), chart.svg());
      text.append("\n![Replay speed by workload](").append(CHART).append(")\n");
    }
    tables.forEach(
        (title, lines) -> {
          if (!lines.isEmpty()) {
            text.append("\n## ").append(title).append("\n\n");
            lines.forEach(line -> text.append(line).append('\n'));
          }
        });
    Files.writeString(folder.resolve("results.md"), text);
    return text.toString();
  }

  private static String line(List<String> cells) {
    return "| " + String.join(" | ", cells) + " |";
  }
}
