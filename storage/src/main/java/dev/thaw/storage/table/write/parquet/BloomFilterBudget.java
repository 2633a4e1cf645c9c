package dev.thaw.storage.table.write.parquet;

import static java.util.Comparator.comparingDouble;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;

/**
 * Chooses the sizes of one file's Bloom filters, so that together they add at most a twentieth to
 * it. Sizes only double, so what one row group leaves unused goes to the next.
 */
final class BloomFilterBudget {
  private static final int DATA_BYTES_PER_FILTER_BYTE = 20;

  /** A filter's header, its checksum and its place in the footer take no more than this. */
  private static final int OVERHEAD_BYTES = 36;

  /** With so few, a filter lets a third of all absent values pass. Less is not worth a read. */
  private static final int MIN_BITS_PER_VALUE = 4;

  private static final class Share {
    final BloomFilterDraft draft;
    final long values;
    final int wanted;
    int size;

    Share(BloomFilterDraft draft) {
      this.draft = draft;
      values = draft.distinctValues();
      wanted = Math.min(draft.size(), draft.options.wantedBytes(values));
      size = BloomFilterOptions.sizeOfAtLeast(values * MIN_BITS_PER_VALUE / Byte.SIZE);
    }
  }

  private long spentBytes;

  /**
   * Returns the size for each of a row group's drafts that is worth keeping. Where not all can be
   * kept, the first ones are. {@code dataBytes} is the file's length so far, without filters.
   */
  Map<BloomFilterDraft, Integer> sizes(List<BloomFilterDraft> drafts, long dataBytes) {
    long limit = dataBytes / DATA_BYTES_PER_FILTER_BYTE;
    List<Share> kept = new ArrayList<>();
    for (BloomFilterDraft draft : drafts) {
      Share share = new Share(draft);
      if (draft.options.hasFixedSize()) {
        share.size = share.wanted;
        kept.add(share);
      } else if (share.size <= draft.size() && trySpend(share.size + OVERHEAD_BYTES, limit)) {
        kept.add(share);
      }
    }
    // The most crowded filter gains the most by growing.
    Queue<Share> growing = new PriorityQueue<>(comparingDouble(it -> (double) it.size / it.values));
    growing.addAll(kept);
    while (!growing.isEmpty()) {
      Share share = growing.remove();
      if (share.size < share.wanted && trySpend(share.size, limit)) {
        share.size *= 2;
        growing.add(share);
      }
    }
    Map<BloomFilterDraft, Integer> sizes = new LinkedHashMap<>();
    kept.forEach(share -> sizes.put(share.draft, share.size));
    return sizes;
  }

  private boolean trySpend(int bytes, long limit) {
    boolean fits = spentBytes + bytes <= limit;
    spentBytes += fits ? bytes : 0;
    return fits;
  }
}
