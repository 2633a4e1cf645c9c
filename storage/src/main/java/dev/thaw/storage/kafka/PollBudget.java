package dev.thaw.storage.kafka;

import java.nio.ByteBuffer;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/**
 * Ends a consumer's poll once its records hold enough memory. The consumer's own limits count
 * compressed bytes, of which one megabyte can be a gigabyte of records.
 *
 * <p>The consumer decompresses one record at a time, and passes its key and its value through here.
 * If that throws, the poll returns the records before it, and the next poll begins with the refused
 * one. The first record of a poll is never refused, so the exception reaches no caller.
 */
final class PollBudget implements Deserializer<ByteBuffer> {
  private static final long MAX_BYTES = 8 << 20;

  private byte @Nullable [] lastArray;
  private long bytes;

  /** Must be called before each poll. */
  void renew() {
    lastArray = null;
    bytes = 0;
  }

  /**
   * Counts the array that a key or value lies in, which is what stays on the heap: a decompressed
   * record with its headers, or a whole reply that was not compressed.
   */
  @Override
  @SuppressWarnings("ByteBufferBackingArray") // The whole array is meant.
  public ByteBuffer deserialize(String topic, Headers headers, ByteBuffer data) {
    byte[] array = data.array();
    if (array != lastArray) {
      if (bytes >= MAX_BYTES) {
        throw new SerializationException("this record is left for the next poll");
      }
      bytes += array.length;
      lastArray = array;
    }
    return data;
  }

  @Override
  public ByteBuffer deserialize(String topic, byte[] data) {
    return deserialize(topic, new RecordHeaders(), ByteBuffer.wrap(data));
  }
}
