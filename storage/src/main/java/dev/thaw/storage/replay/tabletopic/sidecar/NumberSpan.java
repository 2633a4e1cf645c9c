package dev.thaw.storage.replay.tabletopic.sidecar;

import dev.thaw.storage.record.ColumnBounds;
import java.util.ArrayList;
import java.util.List;
import org.roaringbitmap.longlong.LongIterator;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * A stretch of numbers, both ends included, of which a data file has {@code rows}.
 *
 * <p>One updated row gives a rewritten file a number far above its others. If a reader knew only
 * the file's least and greatest number, it would soon have to merge the whole table at any offset.
 */
public record NumberSpan(long min, long max, long rows) {
  /** A file is read once for each of its spans, so it has eight at most. */
  private static final int MAX_DEPTH = 3;

  /** Halving evenly spread numbers saves half, and is not worth a second read. */
  private static final double WORTH_A_CUT = 0.4;

  static List<NumberSpan> covering(Roaring64NavigableMap numbers) {
    List<NumberSpan> spans = new ArrayList<>();
    if (!numbers.isEmpty()) {
      new NumberSpan(numbers.first(), numbers.last(), numbers.getLongCardinality())
          .cut(numbers, MAX_DEPTH, spans);
    }
    return spans;
  }

  public ColumnBounds bounds() {
    return new ColumnBounds(min, max);
  }

  public long width() {
    return max - min + 1;
  }

  /** A reader holds a span's rows while it passes the span's numbers. */
  private double cost() {
    return (double) rows * width();
  }

  private void cut(Roaring64NavigableMap numbers, int depth, List<NumberSpan> spans) {
    List<NumberSpan> halves = depth > 0 && width() > 2 * rows ? bestHalves(numbers) : List.of();
    if (halves.isEmpty()) {
      spans.add(this);
    }
    halves.forEach(half -> half.cut(numbers, depth - 1, spans));
  }

  private List<NumberSpan> bestHalves(Roaring64NavigableMap numbers) {
    List<NumberSpan> best = List.of();
    double least = WORTH_A_CUT * cost();
    long previous = min;
    long below = 1;
    for (LongIterator all = numbers.getLongIterator(); previous < max; ) {
      long number = all.next();
      if (number > min) {
        NumberSpan low = new NumberSpan(min, previous, below);
        NumberSpan high = new NumberSpan(number, max, rows - below);
        if (low.cost() + high.cost() < least) {
          least = low.cost() + high.cost();
          best = List.of(low, high);
        }
        previous = number;
        below++;
      }
    }
    return best;
  }
}
