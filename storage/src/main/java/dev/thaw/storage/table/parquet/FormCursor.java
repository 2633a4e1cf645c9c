package dev.thaw.storage.table.parquet;

import dev.thaw.codec.batch.LeafCursor;
import dev.thaw.codec.batch.LeafValues;
import dev.thaw.codec.form.RecordForm;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Steps through a column of forms. A form can be kilobytes long, so it seldom reads the text. */
final class FormCursor {
  private final PageReader pages;
  private final LeafCursor slots;
  private final Map<Long, RecordForm> dictionary = new HashMap<>();

  private @Nullable RecordForm last;

  /** The last form's place in the dictionary, or else its text. */
  private long lastEntry = PageReader.NULL;

  private byte @Nullable [] lastText;

  FormCursor(PageReader pages) {
    this.pages = pages;
    this.slots = pages.cursor();
  }

  /** Returns the next row's form, or null if it has none. */
  @Nullable RecordForm next() {
    long slice = slots.take();
    if (slice == PageReader.NULL) {
      return null;
    }
    int start = LeafValues.start(slice);
    int end = start + LeafValues.length(slice);
    if (pages.isInDictionary()) {
      if (slice != lastEntry) {
        last = dictionary.computeIfAbsent(slice, key -> RecordForm.of(ByteBuffer.wrap(text(key))));
        lastEntry = slice;
        lastText = null;
      }
    } else if (lastText == null
        || !Arrays.equals(lastText, 0, lastText.length, slots.page.bytes, start, end)) {
      lastText = text(slice);
      last = RecordForm.of(ByteBuffer.wrap(lastText));
      lastEntry = PageReader.NULL;
    }
    return last;
  }

  void skip(long rows) {
    slots.skip(rows);
  }

  private byte[] text(long slice) {
    int start = LeafValues.start(slice);
    return Arrays.copyOfRange(slots.page.bytes, start, start + LeafValues.length(slice));
  }
}
