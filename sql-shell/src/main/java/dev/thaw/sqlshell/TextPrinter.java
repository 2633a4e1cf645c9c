package dev.thaw.sqlshell;

import static java.util.stream.Collectors.toCollection;

import com.fasterxml.jackson.databind.JsonNode;
import dev.thaw.storage.table.layout.ThawLayout;
import java.io.IOException;
import java.io.Writer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Prints rows as text, aligned a page at a time. A later page can only widen a column. */
record TextPrinter(Writer out) implements ResultPrinter {
  private static final int PAGE_ROWS = 1000;
  private static final int PAGE_CHARS = 4 << 20;

  /** A longer value is shown whole, but does not push the other rows apart. */
  private static final int MAX_WIDTH = 200;

  /** A form is kilobytes of grammar, the same in most rows, and would bury the other columns. */
  private static final int FORM_WIDTH = 12;

  private static final Pattern NUMERIC =
      Pattern.compile(
          "U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|FLOAT|DOUBLE|DECIMAL\\([\\d,]*\\)");
  private static final Pattern NO_WIDTH = Pattern.compile("[\\p{Mn}\\p{Me}\\p{Cf}]");

  /** East Asian scripts, full-width forms and emoji. */
  private static final Pattern DOUBLE_WIDTH =
      Pattern.compile(
          "[\\x{1100}-\\x{115f}\\x{2e80}-\\x{a4cf}\\x{ac00}-\\x{d7a3}\\x{f900}-\\x{faff}"
              + "\\x{ff01}-\\x{ff60}\\x{1f300}-\\x{1faff}\\x{20000}-\\x{3fffd}]");

  @Override
  public void print(ResultRows results) throws SQLException, IOException {
    List<Boolean> right =
        results.columns().stream().map(column -> NUMERIC.matcher(column.type()).matches()).toList();
    List<String> header =
        results.columns().stream().map(column -> DisplayEscapes.text(column.name())).toList();
    int[] widths = new int[header.size()];
    List<List<String>> page = page(results);
    widen(widths, List.of(header));
    widen(widths, page);
    line(header, widths, right);
    line(IntStream.of(widths).mapToObj("-"::repeat).toList(), widths, right);
    long count = 0;
    for (; !page.isEmpty(); page = page(results)) {
      widen(widths, page);
      for (List<String> row : page) {
        line(row, widths, right);
      }
      count += page.size();
      out.flush();
    }
    out.write(String.format(Locale.ROOT, "(%,d %s)\n", count, count == 1 ? "row" : "rows"));
    out.flush();
  }

  private static List<List<String>> page(ResultRows results) throws SQLException {
    List<List<String>> page = new ArrayList<>();
    List<String> names = results.columns().stream().map(column -> column.name()).toList();
    int form = names.size() > 1 ? names.indexOf(ThawLayout.FORM) : -1;
    long chars = 0;
    while (page.size() < PAGE_ROWS && chars < PAGE_CHARS) {
      JsonNode row = results.next(DisplayEscapes::bytes);
      if (row == null) {
        break;
      }
      List<String> cells =
          row.valueStream()
              .map(value -> value.isNull() ? "NULL" : DisplayEscapes.text(ResultRows.text(value)))
              .collect(toCollection(ArrayList::new));
      if (form >= 0 && cells.get(form).length() > FORM_WIDTH) {
        cells.set(form, cells.get(form).substring(0, FORM_WIDTH) + "...");
      }
      chars += cells.stream().mapToLong(String::length).sum();
      page.add(cells);
    }
    return page;
  }

  private static void widen(int[] widths, List<List<String>> rows) {
    for (List<String> row : rows) {
      for (int i = 0; i < widths.length; i++) {
        widths[i] = Math.max(widths[i], Math.min(width(row.get(i)), MAX_WIDTH));
      }
    }
  }

  private void line(List<String> cells, int[] widths, List<Boolean> right) throws IOException {
    for (int i = 0; i < widths.length; i++) {
      String cell = cells.get(i);
      String padding = " ".repeat(Math.max(0, widths[i] - width(cell)));
      boolean isLast = i == widths.length - 1;
      out.write(right.get(i) ? padding + cell : isLast ? cell : cell + padding);
      out.write(isLast ? "\n" : "  ");
    }
  }

  private static int width(String text) {
    if (DisplayEscapes.isPrintableAscii(text)) {
      return text.length();
    }
    String shown = NO_WIDTH.matcher(text).replaceAll("");
    return shown.codePointCount(0, shown.length())
        + (int) DOUBLE_WIDTH.matcher(shown).results().count();
  }
}
