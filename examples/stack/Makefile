stack: stack.c
	$(CC) -O2 -Wall -Wextra -o $@ $< -lmodbus -lm
