package dev.thaw.codec;

import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;

/**
 * One record's typed columns.
 *
 * @param schema the table's typed columns; the same instance until they change
 * @param values a record of that schema, which the next call may reuse
 * @param failed whether {@code kafka_error} is set
 * @param filledThrough the id of the newest replacement column that the row has, or 0
 */
public record TypedRow(Schema schema, Record values, boolean failed, int filledThrough) {}
