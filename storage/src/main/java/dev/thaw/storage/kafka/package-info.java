/** Topics and groups as the brokers show them to Thaw's own connections. It blocks. */
@NullMarked
package dev.thaw.storage.kafka;

import org.jspecify.annotations.NullMarked;
