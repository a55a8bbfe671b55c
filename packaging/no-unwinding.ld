/* A panic aborts, and the binary has no symbols for a backtrace, so it needs no unwinding tables.
   They are a tenth of its size, and the standard library brings them whatever our own flags say. */
SECTIONS { /DISCARD/ : { *(.eh_frame .gcc_except_table .gcc_except_table.*) } } INSERT AFTER .text;
