/**
 * The API of the SQL views: start at {@code ViewCatalog}. The views read Kafka and real tables, and
 * write only scratch files.
 */
@NullMarked
package dev.thaw.storage.sql;

import org.jspecify.annotations.NullMarked;
