/**
 * What the handlers of all requests share: the served topics, and the guards over their history.
 */
@NullMarked
package dev.thaw.proxy.route.served;

import org.jspecify.annotations.NullMarked;
