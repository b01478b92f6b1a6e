/* Runs the bundled Python in this process, so that Windows shows Clinistat's name and icon.
 * It is built twice, without an SDK: Clinistat.exe (CONSOLE=0) and bin\clinistat.exe (CONSOLE=1). */

typedef unsigned short wchar;
typedef int python_main(int, wchar **);

unsigned GetModuleFileNameW(void *, wchar *, unsigned);
wchar *GetCommandLineW(void);
wchar **CommandLineToArgvW(const wchar *, int *);
wchar *lstrcpyW(wchar *, const wchar *);
wchar *lstrcatW(wchar *, const wchar *);
void *AddDllDirectory(const wchar *);
void *LoadLibraryExW(const wchar *, void *, unsigned);
void *GetProcAddress(void *, const char *);
int MessageBoxW(void *, const wchar *, const wchar *, unsigned);
_Noreturn void ExitProcess(unsigned);

enum { LONGEST = 32768, SEARCH_SAFE_FOLDERS = 0x1000, ERROR_ICON = 0x10, FAILED = 1 };

static wchar path[LONGEST + 64];
static wchar *arguments[LONGEST];

static int run_python(void) {
    wchar *end = path + GetModuleFileNameW(0, path, LONGEST);
    for (int levels = 1 + CONSOLE; levels;)
        levels -= *--end == L'\\';
    lstrcpyW(end, L"\\runtime");
    AddDllDirectory(path);
    void *python = LoadLibraryExW(lstrcatW(path, L"\\" PYTHON_DLL), 0, SEARCH_SAFE_FOLDERS);
    if (!python)
        return FAILED;

    int count, total = 0;
    wchar **given = CommandLineToArgvW(GetCommandLineW(), &count);
    arguments[total++] = given[0];
    /* Ignore any other Python's settings, and write nothing in the installation. */
    arguments[total++] = L"-IBm";
    arguments[total++] = L"clinistat";
    for (int index = 1; index < count; index++)
        arguments[total++] = given[index];
    return ((python_main *)GetProcAddress(python, "Py_Main"))(total, arguments);
}

void start(void) {
    int status = run_python();
    if (!CONSOLE && status == FAILED)
        MessageBoxW(0,
                    L"Clinistat could not start. Installing it again should repair it.\n\n"
                    L"Clinistat n’a pas pu démarrer. Le réinstaller devrait le réparer.",
                    L"Clinistat", ERROR_ICON);
    ExitProcess(status);
}
