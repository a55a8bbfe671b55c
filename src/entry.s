// The entry point that packaging/build names on x86-64 Linux.
//
// The program is loaded at a random address, so each pointer in its data must first have that
// address added. musl does this with a page fault for each page and a branch for each word, which
// comes to a fifth of a cache hit. This does the same work faster, and then hands over to musl.
// The table's format is SHT_RELR of the ELF specification. The stack is left as it is.

.set SYS_MADVISE, 28
.set MADV_POPULATE_WRITE, 23
.set DT_RELRSZ, 35
.set DT_RELR, 36

.pushsection .text.relocate_and_start
.globl relocate_and_start
.type relocate_and_start, @function
relocate_and_start:
    // Ask for all the data's pages at once. If that fails, as before Linux 5.14, they fault in as usual.
    lea rdi, [rip + __init_array_start]
    and rdi, -4096
    lea rsi, [rip + _edata]
    sub rsi, rdi
    mov edx, MADV_POPULATE_WRITE
    mov eax, SYS_MADVISE
    syscall

    // r8 is the load address. The table will run from rsi to r9.
    lea r8, [rip + __ehdr_start]
    lea rax, [rip + _DYNAMIC]
    xor esi, esi
    xor r9d, r9d
.Lnext_tag:
    mov rcx, [rax]
    cmp rcx, DT_RELR
    cmove rsi, [rax + 8]
    cmp rcx, DT_RELRSZ
    jne .Lafter_size
    // A size of zero is left behind, so that musl applies only relocations of other kinds.
    xchg r9, [rax + 8]
.Lafter_size:
    add rax, 16
    test rcx, rcx
    jnz .Lnext_tag
    add rsi, r8
    add r9, rsi

    // An even entry is the offset of a pointer. In an odd one, bit N marks the Nth word after rdi.
.Lnext_entry:
    cmp rsi, r9
    jae .Ldone
    mov rax, [rsi]
    add rsi, 8
    btr rax, 0
    jc .Lnext_bit
    lea rdi, [r8 + rax]
    add [rdi], r8
    jmp .Lnext_entry
.Lnext_bit:
    bsf rcx, rax
    jz .Lafter_bits
    add [rdi + rcx * 8], r8
    lea rcx, [rax - 1]
    and rax, rcx
    jmp .Lnext_bit
.Lafter_bits:
    add rdi, 63 * 8
    jmp .Lnext_entry

.Ldone:
    xor edx, edx
    jmp _start
.size relocate_and_start, . - relocate_and_start
.popsection
