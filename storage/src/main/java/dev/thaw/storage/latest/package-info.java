/**
 * Works out how a topic's changes alter its table of latest rows, and writes the files for that.
 * Start at {@code LatestUpdate}. The archiver commits those files, and a SQL view keeps them in
 * scratch. This package reads tables, and touches neither Kafka nor a catalog.
 */
@NullMarked
package dev.thaw.storage.latest;

import org.jspecify.annotations.NullMarked;
