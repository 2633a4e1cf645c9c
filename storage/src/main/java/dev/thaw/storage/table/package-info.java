/**
 * What all three products know of an Iceberg table. {@code catalog} opens it, and {@code layout}
 * maps its columns. {@code index} and {@code offsets} find each file's offsets, and {@code
 * progress} how far it is archived. {@code parquet} is the tuned reader and {@code generic} the
 * other. {@code write} makes data files, and {@code retype} computes typed columns for stored rows.
 */
@NullMarked
package dev.thaw.storage.table;

import org.jspecify.annotations.NullMarked;
