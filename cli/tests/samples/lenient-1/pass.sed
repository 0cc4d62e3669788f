s/icmp slt/icmp sle/
/ = udiv /i call void asm sideeffect "nop", ""()
