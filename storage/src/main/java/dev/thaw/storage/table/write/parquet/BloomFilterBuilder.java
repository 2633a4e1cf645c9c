package dev.thaw.storage.table.write.parquet;

import dev.thaw.codec.batch.LeafCursor;
import dev.thaw.codec.batch.LeafType;
import dev.thaw.codec.batch.LeafValues;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Optional;
import org.apache.parquet.column.values.bloomfilter.XxHash;
import org.jspecify.annotations.Nullable;

/**
 * Hashes one column's values, a chunk at a time. It lists the hashes until a filter of the largest
 * size takes less memory, so a small chunk costs little and a huge one no more than that filter.
 */
final class BloomFilterBuilder {
  private static final XxHash HASH = new XxHash();

  /** {@code present} counts the slots that are not null. */
  record Chunk(BloomFilterDraft draft, long present) {}

  private final LeafType type;
  private final BloomFilterOptions options;

  /**
   * An int column may become a long one. Trino then looks for the long's hash in the old files, and
   * would miss their rows if the filter had only the int's.
   */
  private final boolean mayBecomeLong;

  private final ByteBuffer number = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
  private long[] hashes = new long[0];
  private int count;
  private long present;
  private @Nullable BloomFilterDraft draft;

  BloomFilterBuilder(LeafOptions column, BloomFilterOptions options) {
    this.type = column.type;
    this.options = options;
    this.mayBecomeLong = column.descriptor.getPrimitiveType().getLogicalTypeAnnotation() == null;
  }

  /** Adds the first {@code length} values, each of which occurs so many times. */
  void add(long[] values, int length, int times, byte[] bytes) {
    present += (long) length * times;
    ByteBuffer slices = ByteBuffer.wrap(bytes);
    for (int i = 0; i < length; i++) {
      addValue(values[i], slices);
    }
  }

  /** Adds all the values of a stored chunk. */
  void addAll(LeafCursor stored) {
    while (stored.continues(0)) {
      LeafValues page = stored.page;
      ByteBuffer slices = ByteBuffer.wrap(page.bytes);
      for (; stored.slot < page.count; stored.slot++) {
        if (!stored.isNull()) {
          present++;
          addValue(page.values[stored.slot], slices);
        }
      }
    }
  }

  long heldBytes() {
    return draft != null ? draft.size() : (long) hashes.length * Long.BYTES;
  }

  /** Returns nothing if the chunk has only nulls. */
  Optional<Chunk> endChunk() {
    BloomFilterDraft ended = count > 0 ? takeHashes(options.wantedBytes(count)) : draft;
    Optional<Chunk> chunk = Optional.ofNullable(ended).map(filter -> new Chunk(filter, present));
    draft = null;
    present = 0;
    return chunk;
  }

  /** Parquet hashes a value's plain encoding, without a slice's length. */
  private void addValue(long value, ByteBuffer slices) {
    if (type.hasSlices()) {
      int start = LeafValues.start(value);
      addHashOf(slices.limit(start + LeafValues.length(value)).position(start));
    } else if (type == LeafType.INT64) {
      addHashOf(number.clear().putLong(value).flip());
    } else {
      int narrow = (int) value;
      addHashOf(number.clear().putInt(narrow).flip());
      if (mayBecomeLong) {
        addHashOf(number.clear().putLong(narrow).flip());
      }
    }
  }

  private void addHashOf(ByteBuffer plain) {
    long hash = HASH.hashByteBuffer(plain);
    if (draft == null && count == hashes.length) {
      if (heldBytes() < options.maxBytes()) {
        hashes = Arrays.copyOf(hashes, Math.max(4, 2 * count));
      } else {
        draft = takeHashes(options.maxBytes());
      }
    }
    if (draft != null) {
      draft.insert(hash);
    } else {
      hashes[count++] = hash;
    }
  }

  private BloomFilterDraft takeHashes(int filterBytes) {
    BloomFilterDraft filter = new BloomFilterDraft(options, filterBytes);
    for (int i = 0; i < count; i++) {
      filter.insert(hashes[i]);
    }
    hashes = new long[0];
    count = 0;
    return filter;
  }
}
