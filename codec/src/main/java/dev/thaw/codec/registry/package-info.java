/** Speaks Confluent's schema registry API over HTTP. It caches nothing and knows no table. */
@NullMarked
package dev.thaw.codec.registry;

import org.jspecify.annotations.NullMarked;
