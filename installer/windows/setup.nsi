; setup.py defines VERSION, TREE (what is installed), SIZE_KB, ICON, OUTPUT and REMOVALS (a line for each file).
Target amd64-unicode
SetCompressor /SOLID lzma
SetCompressorDictSize 64
ManifestDPIAware true
RequestExecutionLevel user
AllowSkipFiles off

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

Name "Clinistat"
BrandingText "Clinistat ${VERSION}"
OutFile "${OUTPUT}"
; Browse adds the last part to the folder that is chosen. The default is set in .onInit, once the scope is known.
!define NO_FOLDER_YET "unset\Clinistat"
InstallDir "${NO_FOLDER_YET}"

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Clinistat"
!define CLASSES "Software\Classes"
!define PROJECT "Clinistat.Project"
!define HAND_IN "Clinistat.HandIn"
; Windows' own exit codes, which deployment tools understand.
!define IN_USE 32
!define NEEDS_ELEVATION 740
!define OLD_WINDOWS 1150
!define INSTALL_FAILED 1603

; CurrentUser or AllUsers.
Var Scope

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "$INSTDIR\Clinistat.exe"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!define MUI_UNCONFIRMPAGE_TEXT_TOP "$(WorkStays)"
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
; Windows' language chooses between them.
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE French

LangString ProjectKind ${LANG_ENGLISH} "Clinistat project"
LangString ProjectKind ${LANG_FRENCH} "Projet Clinistat"
LangString HandInKind ${LANG_ENGLISH} "Clinistat hand-in"
LangString HandInKind ${LANG_FRENCH} "Copie d’étudiant Clinistat"
LangString WorkStays ${LANG_ENGLISH} "Clinistat will be removed. Your projects and settings stay."
LangString WorkStays ${LANG_FRENCH} "Clinistat va être désinstallé. Vos projets et vos réglages sont conservés."
LangString InUse ${LANG_ENGLISH} "Clinistat is open. Save your work and close it, then try again."
LangString InUse ${LANG_FRENCH} "Clinistat est ouvert. Enregistrez votre travail et fermez-le, puis réessayez."
LangString NeedsElevation ${LANG_ENGLISH} "Only an administrator can install or remove Clinistat for all users."
LangString NeedsElevation ${LANG_FRENCH} "Seul un administrateur peut installer ou désinstaller Clinistat pour tous les utilisateurs."
LangString OldWindows ${LANG_ENGLISH} "Clinistat needs Windows 10, version 1903, or later."
LangString OldWindows ${LANG_FRENCH} "Clinistat nécessite Windows 10, version 1903, ou une version ultérieure."
LangString NotWritable ${LANG_ENGLISH} "You may not write in $INSTDIR. Run the setup again and choose another folder."
LangString NotWritable ${LANG_FRENCH} "Vous ne pouvez pas écrire dans $INSTDIR. Relancez l’installation et choisissez un autre dossier."
LangString NotReplaced ${LANG_ENGLISH} "The previous version could not be removed."
LangString NotReplaced ${LANG_FRENCH} "La version précédente n’a pas pu être désinstallée."

VIProductVersion "${VERSION}.0"
VIAddVersionKey /LANG=0 ProductName "Clinistat"
VIAddVersionKey /LANG=0 FileDescription "Clinistat setup"
VIAddVersionKey /LANG=0 FileVersion "${VERSION}"
VIAddVersionKey /LANG=0 LegalCopyright ""

!macro Associate SUFFIX CLASS KIND
  WriteRegStr SHCTX "${CLASSES}\${SUFFIX}" "" "${CLASS}"
  WriteRegStr SHCTX "${CLASSES}\${CLASS}" "" "${KIND}"
  WriteRegStr SHCTX "${CLASSES}\${CLASS}\DefaultIcon" "" "$INSTDIR\Clinistat.exe,0"
  WriteRegStr SHCTX "${CLASSES}\${CLASS}\shell\open\command" "" '"$INSTDIR\Clinistat.exe" "%1"'
!macroend

!macro Dissociate SUFFIX CLASS
  DeleteRegKey SHCTX "${CLASSES}\${CLASS}"
  ReadRegStr $0 SHCTX "${CLASSES}\${SUFFIX}" ""
  ${IfThen} $0 == "${CLASS}" ${|} DeleteRegKey SHCTX "${CLASSES}\${SUFFIX}" ${|}
!macroend

!macro Refuse CODE MESSAGE
  MessageBox MB_OK|MB_ICONSTOP "${MESSAGE}" /SD IDOK
  SetErrorLevel ${CODE}
  Quit
!macroend

!macro UseAllUsers
  UserInfo::GetAccountType
  Pop $0
  ${If} $0 != "Admin"
    !insertmacro Refuse ${NEEDS_ELEVATION} "$(NeedsElevation)"
  ${EndIf}
  StrCpy $Scope AllUsers
  SetShellVarContext all
!macroend

; A running program cannot be opened for writing. Removing files from under it could lose unsaved work.
!macro WaitUntilClosed PROGRAM
  ${DoWhile} ${FileExists} "${PROGRAM}"
    System::Call 'kernel32::CreateFileW(w "${PROGRAM}", i 0x40000000, i 7, p 0, i 3, i 0, p 0) p .r1 ?e'
    Pop $2
    ${If} $1 P<> -1
      System::Call 'kernel32::CloseHandle(p r1)'
      ${Break}
    ${ElseIf} $2 <> ${IN_USE}
      ${Break}
    ${ElseIf} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "$(InUse)" /SD IDCANCEL IDCANCEL`
      SetErrorLevel ${IN_USE}
      Quit
    ${EndIf}
  ${Loop}
!macroend

!macro RequireClosed FOLDER
  !insertmacro WaitUntilClosed "${FOLDER}\Clinistat.exe"
  !insertmacro WaitUntilClosed "${FOLDER}\bin\clinistat.exe"
!macroend

!macro EditPath ACTION
  ExecWait '"$INSTDIR\runtime\pythonw.exe" -IB "$INSTDIR\runtime\search_path.py" ${ACTION} $Scope "$INSTDIR\bin"'
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=1000
!macroend

Function .onInit
  ${IfNot} ${AtLeastWin10}
  ${OrIfNot} ${AtLeastBuild} 18362
    !insertmacro Refuse ${OLD_WINDOWS} "$(OldWindows)"
  ${EndIf}
  StrCpy $Scope CurrentUser
  StrCpy $3 "$LOCALAPPDATA\Programs\Clinistat"
  ${GetParameters} $0
  ClearErrors
  ${GetOptions} $0 "/AllUsers" $1
  ${IfNot} ${Errors}
    !insertmacro UseAllUsers
    StrCpy $3 "$PROGRAMFILES64\Clinistat"
  ${EndIf}
  ; /D= has set the folder already, if it was given.
  ${IfThen} $INSTDIR == "${NO_FOLDER_YET}" ${|} ReadRegStr $INSTDIR SHCTX "${ENTRY}" InstallLocation ${|}
  ${IfThen} $INSTDIR == "" ${|} StrCpy $INSTDIR $3 ${|}
FunctionEnd

Function RequireWritable
  ClearErrors
  CreateDirectory "$INSTDIR"
  GetTempFileName $0 "$INSTDIR"
  ${If} ${Errors}
    !insertmacro Refuse ${INSTALL_FAILED} "$(NotWritable)"
  ${EndIf}
  Delete $0
FunctionEnd

; The old version's uninstaller alone knows which files were its own.
Function RemovePreviousVersion
  ReadRegStr $3 SHCTX "${ENTRY}" InstallLocation
  ${If} $3 != ""
  ${AndIf} ${FileExists} "$3\Uninstall.exe"
    !insertmacro RequireClosed $3
    ClearErrors
    ExecWait '"$3\Uninstall.exe" /S _?=$3' $0
    ${If} ${Errors}
    ${OrIf} $0 <> 0
      !insertmacro Refuse ${INSTALL_FAILED} "$(NotReplaced)"
    ${EndIf}
    Delete "$3\Uninstall.exe"
    RMDir $3
  ${EndIf}
FunctionEnd

Function AddToInstalledApps
  WriteUninstaller "$INSTDIR\Uninstall.exe"
  WriteRegStr SHCTX "${ENTRY}" DisplayName "Clinistat"
  WriteRegStr SHCTX "${ENTRY}" DisplayVersion "${VERSION}"
  WriteRegStr SHCTX "${ENTRY}" DisplayIcon "$INSTDIR\Clinistat.exe"
  WriteRegStr SHCTX "${ENTRY}" InstallLocation "$INSTDIR"
  WriteRegStr SHCTX "${ENTRY}" UninstallString '"$INSTDIR\Uninstall.exe"'
  WriteRegStr SHCTX "${ENTRY}" QuietUninstallString '"$INSTDIR\Uninstall.exe" /S'
  WriteRegDWORD SHCTX "${ENTRY}" EstimatedSize ${SIZE_KB}
  WriteRegDWORD SHCTX "${ENTRY}" NoModify 1
  WriteRegDWORD SHCTX "${ENTRY}" NoRepair 1
FunctionEnd

Section
  Call RequireWritable
  Call RemovePreviousVersion
  SetOutPath "$INSTDIR"
  ; First, so that an interrupted installation can be removed too.
  Call AddToInstalledApps
  SetDetailsPrint textonly
  File /r "${TREE}/*"

  CreateShortcut /NoWorkingDir "$SMPROGRAMS\Clinistat.lnk" "$INSTDIR\Clinistat.exe"
  !insertmacro Associate .clinistat ${PROJECT} "$(ProjectKind)"
  !insertmacro Associate .handin ${HAND_IN} "$(HandInKind)"
  ${RefreshShellIcons}
  !insertmacro EditPath add
SectionEnd

Function un.onInit
  StrCpy $Scope CurrentUser
  ReadRegStr $0 HKLM "${ENTRY}" InstallLocation
  ${If} $0 == $INSTDIR
    !insertmacro UseAllUsers
  ${EndIf}
FunctionEnd

Section Uninstall
  !insertmacro RequireClosed $INSTDIR
  !insertmacro EditPath remove
  SetDetailsPrint textonly
  ; File by file, and folders only once empty: a project may have been saved among them.
  !include "${REMOVALS}"
  Delete "$INSTDIR\Uninstall.exe"
  RMDir "$INSTDIR"

  Delete "$SMPROGRAMS\Clinistat.lnk"
  !insertmacro Dissociate .clinistat ${PROJECT}
  !insertmacro Dissociate .handin ${HAND_IN}
  DeleteRegKey SHCTX "${ENTRY}"
  ${RefreshShellIcons}
SectionEnd
