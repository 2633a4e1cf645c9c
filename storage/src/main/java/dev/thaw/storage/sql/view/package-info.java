/**
 * Builds one name's hotset, coldset and merged tables: start at {@code ViewLoader}. They point to
 * the real table's files where they can, and else to scratch files. No real table is written to.
 */
@NullMarked
package dev.thaw.storage.sql.view;

import org.jspecify.annotations.NullMarked;
