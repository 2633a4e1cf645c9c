package dev.thaw.storage.replay.filter;

import dev.thaw.codec.FieldSelector;
import dev.thaw.codec.RecordFields;
import dev.thaw.codec.columns.convert.TimeFormat;
import dev.thaw.codec.columns.convert.ValueCast;
import dev.thaw.codec.columns.table.OwnedColumns;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.storage.condition.Condition;
import dev.thaw.storage.condition.SqlValues;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.table.generic.FieldAccessor;
import dev.thaw.storage.table.layout.ThawLayout;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Runs a filter on whole records: every hot one, and the cold ones that columns could not decide.
 * It decodes a record only if the condition gets as far as one of its fields. For one thread.
 */
final class RecordMatcher {
  private final BoundFilter filter;
  final RecordFields decoder;
  private final Optional<FieldSelector> selector;

  /** A column may be replaced when a record needs a wider type, so these last only until then. */
  private final Map<Integer, Optional<FieldAccessor>> accessors = new HashMap<>();

  private @Nullable OwnedColumns accessorsOf;

  /** Whether the current record could be decoded, or null if that has not been tried. */
  private @Nullable Boolean isReadable;

  RecordMatcher(BoundFilter filter, RecordFields decoder, Optional<FieldSelector> selector) {
    this.filter = filter;
    this.decoder = decoder;
    this.selector = selector;
  }

  void keep(int partition, KafkaRecord record, Condition toCheck, Consumer<KafkaRecord> sink) {
    isReadable = null;
    if (!toCheck.holds(name -> valueOf(filter.field(name), partition, record))) {
      return;
    } else if (selector.isEmpty()) {
      sink.accept(served(record, record.key(), record.value(), record.headers()));
      return;
    }
    selector
        .get()
        .apply(encoded(record))
        .ifPresent(
            kept ->
                sink.accept(
                    served(
                        record, kept.key(), kept.value(), kept.headers().toArray(Header[]::new))));
  }

  EncodedRecord encoded(KafkaRecord record) {
    return new EncodedRecord(
        filter.settings.source(),
        record.key(),
        record.value(),
        Arrays.asList(record.headers()),
        Instant.now());
  }

  /**
   * The stand-in has its own leader epochs, and one of the source's would look like a truncation.
   */
  private static KafkaRecord served(
      KafkaRecord source, @Nullable ByteBuffer key, @Nullable ByteBuffer value, Header[] headers) {
    return new KafkaRecord(
        source.offset(),
        source.timestamp(),
        source.logAppendTime(),
        OffsetCoverage.NO_EPOCH,
        key,
        value,
        headers);
  }

  private @Nullable Object valueOf(BoundField field, int partition, KafkaRecord record) {
    if (field instanceof BoundField.Part part) {
      return part.part().in(partition, record);
    } else if (field instanceof BoundField.Header header) {
      return SqlValues.of(encoded(record).header(header.name()));
    }
    if (isReadable == null) {
      isReadable = decoder.read(encoded(record));
    }
    if (field instanceof BoundField.DecodeError) {
      return SqlValues.of(decoder.row().getField(ThawLayout.ERROR));
    } else if (!isReadable) {
      return SqlValues.UNREADABLE;
    } else if (field instanceof BoundField.Column column) {
      return valueOf(column);
    }
    BoundField.Untyped untyped = (BoundField.Untyped) field;
    Object found = decoder.at(untyped.path());
    Instant time = untyped.isTime() && found instanceof String text ? SqlValues.timeOf(text) : null;
    return time != null ? time : SqlValues.of(found);
  }

  private @Nullable Object valueOf(BoundField.Column column) {
    Optional<FieldAccessor> typed =
        filter.kind == SourceTable.Kind.ARCHIVE ? accessor(column.fieldId()) : Optional.empty();
    if (typed.isPresent()) {
      return SqlValues.below(typed.get().get(decoder.row()), column.below());
    }
    Object found = decoder.at(column.path());
    return SqlValues.of(
        found != null && column.type().isPrimitiveType()
            ? ValueCast.to(column.type().asPrimitiveType(), found, TimeFormat.AUTO)
            : found);
  }

  private Optional<FieldAccessor> accessor(int fieldId) {
    OwnedColumns columns = decoder.columns();
    if (columns != accessorsOf) {
      accessors.clear();
      accessorsOf = columns;
    }
    return accessors.computeIfAbsent(
        fieldId,
        first ->
            Optional.of(decoder.successorOf(first))
                .filter(id -> columns.schema().findField(id) != null)
                .map(id -> FieldAccessor.of(columns.schema(), id)));
  }
}
