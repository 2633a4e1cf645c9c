/** Where a table keeps Kafka's fields, and whose records they are. Reads table metadata only. */
@NullMarked
package dev.thaw.storage.table.layout;

import org.jspecify.annotations.NullMarked;
