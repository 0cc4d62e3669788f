// Everyday C for cli/tests/command/floors.rs: text, containers, arithmetic and small interpreters. corpus.ll is made of
// it with
//
//   clang-22 --target=x86_64-linux-gnu -O2 -Xclang -disable-llvm-passes -fno-ident -S -emit-llvm corpus.c -o - |
//       opt-22 -S -passes='function(sroa),cgscc(inline,function(sroa))' -o corpus.ll
typedef unsigned long size_t;
typedef unsigned char u8;
typedef unsigned u32;
typedef unsigned long u64;

void *allocate(size_t size), *memcpy(void *to, const void *from, size_t size), *memset(void *to, int byte, size_t size);
void release(void *memory), report(const char *message), emit(int byte);
_Noreturn void fatal(const char *message);
int compare_keys(const char *, const char *) __attribute__((pure));

int verbosity, error_count;
u32 crc_table[256];

// Text

static int is_digit(int c) { return c >= '0' && c <= '9'; }
static int is_space(int c) { return c == ' ' || c == '\t' || c == '\n'; }
static int is_letter(int c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
static int lower(int c) { return c >= 'A' && c <= 'Z' ? c + 32 : c; }
static int hex_digit(int c) {
  if (is_digit(c)) return c - '0';
  if (c >= 'a' && c <= 'f') return c - 'a' + 10;
  return -1;
}

const char *skip_spaces(const char *text) {
  while (is_space(*text)) text++;
  return text;
}

int parse_integer(const char *text, long *result) {
  int is_negative = 0;
  long value = 0;
  if (*text == '-') is_negative = 1, text++;
  if (!is_digit(*text)) return 0;
  for (; is_digit(*text); text++) {
    if (value > 100000000000000000) return 0;
    value = value * 10 + (*text - '0');
  }
  *result = is_negative ? -value : value;
  return 1;
}

int parse_hex_byte(const u8 *text) {
  int high = hex_digit(text[0]);
  if (high < 0) return -1;
  int low = hex_digit(text[1]);
  return low < 0 ? -1 : high << 4 | low;
}

int compare_without_case(const u8 *a, const u8 *b) {
  while (*a && lower(*a) == lower(*b)) a++, b++;
  return lower(*a) - lower(*b);
}

size_t count_words(const char *text) {
  size_t count = 0;
  for (int is_inside = 0; *text; text++) {
    if (is_space(*text)) is_inside = 0;
    else if (!is_inside) is_inside = 1, count++;
  }
  return count;
}

int utf8_length(u8 first) {
  if (first < 0x80) return 1;
  if (first < 0xc2) return 0;
  if (first >= 0xc0 && first < 0xe0) return 2;
  if (first >= 0xe0 && first < 0xf0) return 3;
  return first < 0xf5 ? 4 : 0;
}

void emit_escaped(const u8 *text, size_t length) {
  for (size_t i = 0; i < length; i++) {
    int escape = 0;
    switch (text[i]) {
    case '\n': escape = 'n'; break;
    case '\t': escape = 't'; break;
    case '"': case '\\': escape = text[i]; break;
    }
    if (escape) emit('\\');
    emit(escape ? escape : text[i]);
  }
}

void emit_decimal(u32 number) {
  char digits[10];
  int count = 0;
  do digits[count++] = '0' + number % 10; while (number /= 10);
  while (count > 0) emit(digits[--count]);
}

enum token { END, NAME, NUMBER, SYMBOL };
struct lexer { const char *at, *start; int line; };

enum token next_token(struct lexer *lexer) {
  for (; is_space(*lexer->at); lexer->at++)
    if (*lexer->at == '\n') lexer->line++;
  lexer->start = lexer->at;
  if (!*lexer->at) return END;
  if (!is_letter(*lexer->at)) return is_digit(*lexer->at++) ? NUMBER : SYMBOL;
  while (is_letter(*lexer->at)) lexer->at++;
  return NAME;
}

int count_comments(const char *text) {
  enum { CODE, SLASH, COMMENT, STAR } state = CODE;
  int count = 0;
  for (int c; (c = *text++);) {
    switch (state) {
    case CODE: if (c == '/') state = SLASH; break;
    case SLASH: state = c == '*' ? COMMENT : CODE; break;
    case COMMENT: if (c == '*') state = STAR; break;
    case STAR: if (c == '/') state = CODE, count++; else state = COMMENT; break;
    }
  }
  return count;
}

// Containers

struct buffer { u8 *bytes; size_t length, capacity; };
struct node { struct node *next, *left, *right; const char *key; int value; };
struct table { struct node **buckets; u32 mask, count; };
struct ring { int items[16]; u32 head, tail; };

static int reserve(struct buffer *buffer, size_t more) {
  if (buffer->capacity - buffer->length >= more) return 0;
  u8 *bytes = allocate(buffer->capacity * 2 + more);
  if (!bytes) return -1;
  memcpy(bytes, buffer->bytes, buffer->length);
  release(buffer->bytes);
  buffer->bytes = bytes;
  buffer->capacity = buffer->capacity * 2 + more;
  return 0;
}

int push_byte(struct buffer *buffer, int byte) {
  if (reserve(buffer, 1) < 0) return -1;
  buffer->bytes[buffer->length++] = byte;
  return 0;
}

static u8 byte_at(const struct buffer *buffer, size_t index) {
  if (index >= buffer->length) fatal("out of bounds");
  return buffer->bytes[index];
}

u32 sum_bytes(const struct buffer *buffer) {
  u32 sum = 0;
  for (size_t i = 0; i < buffer->length; i++) sum += byte_at(buffer, i);
  return sum;
}

int read_short(const struct buffer *buffer) {
  if (buffer->length < 2) return -1;
  return byte_at(buffer, 0) | byte_at(buffer, 1) << 8;
}

struct node *reverse_list(struct node *list) {
  struct node *reversed = 0;
  while (list) {
    struct node *next = list->next;
    list->next = reversed;
    reversed = list;
    list = next;
  }
  return reversed;
}

static struct node *find(struct node *list, int value) {
  for (; list; list = list->next)
    if (list->value == value) return list;
  return 0;
}

const char *key_of(struct node *list, int value) {
  struct node *node = find(list, value);
  if (!node) report("no such value");
  return node ? node->key : 0;
}

void remove_all(struct node **link, int value) {
  while (*link) {
    if ((*link)->value != value) { link = &(*link)->next; continue; }
    struct node *gone = *link;
    *link = (*link)->next;
    release(gone);
  }
}

struct node *search_tree(struct node *node, const char *key) {
  while (node && compare_keys(key, node->key) != 0) node = compare_keys(key, node->key) < 0 ? node->left : node->right;
  return node;
}

int tree_height(const struct node *node) {
  if (!node) return 0;
  int left = tree_height(node->left), right = tree_height(node->right);
  return 1 + (left > right ? left : right);
}

int insert(struct table *table, u32 hash, int value) {
  if (find(table->buckets[hash & table->mask], value)) return 0;
  struct node *node = allocate(sizeof *node);
  if (!node) return -1;
  memset(node, 0, sizeof *node);
  node->value = value;
  node->next = table->buckets[hash & table->mask];
  table->buckets[hash & table->mask] = node;
  return ++table->count > table->mask;
}

int ring_push(struct ring *ring, int item) {
  if (ring->tail - ring->head == 16) return 0;
  ring->items[ring->tail % 16] = item;
  ring->tail++;
  return 1;
}

int binary_search(const int *items, int count, int wanted) {
  int low = 0, high = count - 1, found = 0, middle = 0;
  while (!found && low <= high) {
    middle = low + (high - low) / 2;
    if (items[middle] == wanted) found = 1;
    else if (items[middle] < wanted) low = middle + 1;
    else high = middle - 1;
  }
  return found ? middle : -1;
}

void insertion_sort(int *items, int count) {
  for (int i = 1; i < count; i++) {
    int item = items[i], j = i;
    for (; j > 0 && items[j - 1] > item; j--) items[j] = items[j - 1];
    items[j] = item;
  }
}

void sift_down(long *heap, size_t count, size_t at) {
  while (2 * at + 1 < count) {
    size_t child = 2 * at + 1;
    if (child + 1 < count && heap[child + 1] > heap[child]) child++;
    if (heap[at] >= heap[child]) break;
    long item = heap[at];
    heap[at] = heap[child];
    heap[child] = item;
    at = child;
  }
}

// Integers and bits

static int clamp(int x, int low, int high) { return x < low ? low : x > high ? high : x; }
static u32 rotate(u32 x, int count) { return x << count | x >> (32 - count); }
static int align_up(int size, int alignment) { return alignment <= 1 ? size : (size + alignment - 1) & -alignment; }

void make_crc_table(void) {
  for (u32 n = 0; n < 256; n++) {
    u32 c = n;
    for (int k = 0; k < 8; k++) c = c & 1 ? 0xedb88320 ^ c >> 1 : c >> 1;
    crc_table[n] = c;
  }
}

u32 crc(const u8 *bytes, size_t length) {
  u32 c = ~0u;
  while (length--) c = crc_table[(c ^ *bytes++) & 255] ^ c >> 8;
  return ~c;
}

u32 mix_words(const u32 *words, int count, u32 seed) {
  u32 hash = seed;
  for (int i = 0; i < count; i++) hash = rotate(hash ^ words[i], 13) + (seed | 1);
  return hash ^ hash >> 16;
}

u64 gcd(u64 a, u64 b) {
  while (b) {
    u64 rest = a % b;
    a = b, b = rest;
  }
  return a;
}

int read_varint(const u8 *bytes, u64 *result) {
  u64 value = 0;
  for (int shift = 0, count = 0; shift < 64; shift += 7) {
    value |= (u64)(bytes[count] & 127) << shift;
    if (bytes[count++] < 128) return *result = value, count;
  }
  return -1;
}

int days_in_month(int year, int month) {
  if (month < 1 || month > 12) return 0;
  int is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  if (month == 2) return 28 + is_leap;
  return month > 0 && month < 8 ? 30 + month % 2 : 31 - month % 2;
}

int record_size(int name_length, int has_padding) {
  int header = 12, fields = 3;
  int size = align_up(header + fields * 4, 1) + align_up(name_length, 8);
  return has_padding ? align_up(size, 64) : size;
}

int checked_total(const int *items, int count, int *total) {
  int sum = 0, failed = 0;
  for (int i = 0; i < count && !failed; i++) failed = __builtin_add_overflow(sum, items[i], &sum);
  if (failed) error_count++;
  else *total = sum;
  return !failed;
}

void brighten(u8 *pixels, int width, int height, int stride, int amount) {
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) pixels[y * stride + x] = clamp(pixels[y * stride + x] + amount * 2, 0, 255);
}

void histogram(const u8 *bytes, int count, u32 *restrict bins, const int *restrict shift) {
  for (int i = 0; i < count; i++) bins[bytes[i] >> (*shift & 7)]++;
}

int largest(const int *items, int count) {
  int best = items[0], place = 0, changes = 0;
  for (int i = 1; i < count; i++)
    if (items[i] > best) best = items[i], place = i, changes++;
  return best;
}

// Floating point

struct vector { double x, y, z; };

double dot(const double *a, const double *b, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++) sum += a[i] * b[i];
  return sum;
}

void rescale(float *samples, int count, float low, float high) {
  for (int i = 0; i < count; i++) samples[i] = (samples[i] - low) / (high - low);
}

void cross(struct vector *restrict out, const struct vector *a, const struct vector *b) {
  out->x = a->y * b->z - a->z * b->y;
  out->y = a->z * b->x - a->x * b->z;
  out->z = a->x * b->y - a->y * b->x;
}

int escape_time(double real, double imaginary, int limit) {
  double x = 0, y = 0;
  int steps = 0;
  for (; steps < limit && x * x + y * y <= 4; steps++) {
    double next = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next;
  }
  return steps;
}

double mean_of_positive(const double *samples, int count) {
  double sum = 0;
  int used = 0;
  for (int i = 0; i < count; i++)
    if (samples[i] > 0) sum += samples[i], used++;
  return used ? sum / used : 0;
}

int to_sample(float level) {
  int is_clipped = level < -1 || level > 1;
  if (is_clipped) error_count++;
  return is_clipped ? 0 : (int)(level * 32767);
}

// Control

enum opcode { PUSH, ADD, NEGATE, JUMP_IF_ZERO, HALT };
struct value { enum { NIL, INTEGER, REAL } tag; union { long integer; double real; }; };

static void trace(int level, const char *message) {
  if (level <= 0 || (level < 3 && verbosity >= level)) report(message);
}

static int to_real(const struct value *value, double *real) {
  if (value->tag == INTEGER) return *real = value->integer, 1;
  if (value->tag == REAL) return *real = value->real, 1;
  return 0;
}

int add_values(struct value *out, const struct value *a, const struct value *b) {
  double x, y;
  if (a->tag == INTEGER && b->tag == INTEGER) out->tag = INTEGER, out->integer = a->integer + b->integer;
  else if (to_real(a, &x) && to_real(b, &y)) out->tag = REAL, out->real = x + y;
  else return 0;
  return 1;
}

long interpret(const u8 *code, long *stack) {
  for (int at = 0, is_running = 1; is_running;) {
    switch (code[at++]) {
    case PUSH: *++stack = code[at++]; break;
    case ADD: stack[-1] += stack[0], stack--; break;
    case NEGATE: *stack = -*stack; break;
    case JUMP_IF_ZERO: at = *stack-- ? at + 1 : code[at]; break;
    case HALT: is_running = 0; break;
    default: fatal("bad opcode");
    }
  }
  return *stack;
}

int open_pair(void **first, void **second) {
  int status = 0;
  if (!(*first = allocate(64))) status = -1;
  if (status == 0 && !(*second = allocate(128))) status = -2;
  if (status == -2) release(*first);
  if (status != 0) trace(0, "out of memory");
  return status;
}

int retry(int (*attempt)(void *), void *context, u8 tries) {
  int done = 0, delay = 1, waited = 0;
  for (int i = 0; i < tries && !done; i++) {
    trace(2, "trying");
    done = attempt(context) == 0;
    waited += delay;
  }
  if (tries > 255) trace(0, "too many tries");
  return done;
}

void apply_flags(u32 flags, struct lexer *lexer) {
  int is_quiet = flags & 1, is_strict = flags & 2;
  if (is_quiet && is_strict) error_count = 0;
  if (!is_quiet) trace(1, "starting");
  if (is_strict) lexer->line = 1;
  trace(3, "started");
}
