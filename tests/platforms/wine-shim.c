/* Makes up for two gaps in Wine 8. Every Rust program loads it, as bcryptprimitives.dll. */
#include <windows.h>
#include <ntsecapi.h>

/* Wine lacks this function, but has the older one. */
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T length) {
    return RtlGenRandom(data, (ULONG)length);
}

/* Wine drops a wait on a socket when the thread that began it ends, where Windows keeps it. So the
   program's requests to wait are all handed to one thread that never ends. */
typedef LONG NTAPI Control(HANDLE, HANDLE, void *, void *, void *, ULONG, void *, ULONG, void *, ULONG);
static Control *control;
static SRWLOCK turn = SRWLOCK_INIT;
static HANDLE asked, answered;
static struct {
    HANDLE file, event;
    void *routine, *context, *status, *input, *output;
    ULONG code, input_size, output_size;
    LONG result;
} call;

static DWORD WINAPI serve(void *unused) {
    for (;;) {
        WaitForSingleObject(asked, INFINITE);
        call.result = control(call.file, call.event, call.routine, call.context, call.status, call.code,
                              call.input, call.input_size, call.output, call.output_size);
        SetEvent(answered);
    }
    return 0;
}

static LONG NTAPI hand_over(HANDLE file, HANDLE event, void *routine, void *context, void *status,
                            ULONG code, void *input, ULONG input_size, void *output, ULONG output_size) {
    AcquireSRWLockExclusive(&turn);
    if (!asked) {
        asked = CreateEventW(NULL, FALSE, FALSE, NULL);
        answered = CreateEventW(NULL, FALSE, FALSE, NULL);
        CreateThread(NULL, 0, serve, NULL, 0, NULL);
    }
    call = (typeof(call)){file, event, routine, context, status, input, output, code, input_size, output_size};
    SignalObjectAndWait(asked, answered, INFINITE, FALSE);
    LONG result = call.result;
    ReleaseSRWLockExclusive(&turn);
    return result;
}

/* Puts hand_over in the place of NtDeviceIoControlFile among the program's own imports. */
BOOL WINAPI DllMain(HINSTANCE library, DWORD reason, void *reserved) {
    if (reason != DLL_PROCESS_ATTACH) return TRUE;
    control = (Control *)GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "NtDeviceIoControlFile");
    BYTE *program = (BYTE *)GetModuleHandleW(NULL);
    IMAGE_NT_HEADERS *headers = (void *)(program + ((IMAGE_DOS_HEADER *)program)->e_lfanew);
    DWORD imports = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    for (IMAGE_IMPORT_DESCRIPTOR *import = (void *)(program + imports); import->Name; import++) {
        for (Control **entry = (void *)(program + import->FirstThunk); *entry; entry++) {
            DWORD protection;
            if (*entry == control && VirtualProtect(entry, sizeof *entry, PAGE_READWRITE, &protection)) {
                *entry = hand_over;
            }
        }
    }
    return TRUE;
}
