// These load only on sites that need them. The element's `strings` override them like any other.

const en = {
  offlineSaving: "Saving for offline use…",
  offlineReady: "Ready for offline use",
  offlineFailed: "Not saved for offline use",
  offlineNow: "Offline. Tools and models that need the network will not work.",
  modelOffer: "Run {model} on this device?",
  modelOfferDetail:
    "A small language model, downloaded once from {host}. It runs here, and can be slow or wrong.",
  modelDownloading: "Downloading the model",
  modelKept: "{model} is on this device",
  resume: "Resume",
  remove: "Remove",
  fullProblem: "There is not enough space on this device. Free some, and try again.",
  damagedProblem: "Part of the model was damaged, and has to be downloaded again.",
  networkProblem: "The download from {host} failed. Check your connection, and try again.",
  storageProblem: "This browser does not let the site store the model. Try a normal window.",
};

/** @type {Record<import("../widget/language.js").Language, typeof en>} */
export const STRINGS = {
  en,
  ar: {
    offlineSaving: "جارٍ الحفظ للاستخدام دون اتصال…",
    offlineReady: "جاهز للاستخدام دون اتصال",
    offlineFailed: "لم يُحفظ للاستخدام دون اتصال",
    offlineNow: "لا يوجد اتصال. لن تعمل الأدوات والنماذج التي تحتاج إلى الشبكة.",
    modelOffer: "تشغيل {model} على هذا الجهاز؟",
    modelOfferDetail:
      "نموذج لغوي صغير يُنزَّل مرة واحدة من {host}. يعمل هنا، وقد يكون بطيئًا أو مخطئًا.",
    modelDownloading: "جارٍ تنزيل النموذج",
    modelKept: "{model} محفوظ على هذا الجهاز",
    resume: "استئناف",
    remove: "إزالة",
    fullProblem: "لا توجد مساحة كافية على هذا الجهاز. أخلِ بعض المساحة وحاول مجددًا.",
    damagedProblem: "تلف جزء من النموذج، ويجب تنزيله مجددًا.",
    networkProblem: "فشل التنزيل من {host}. تحقّق من اتصالك وحاول مجددًا.",
    storageProblem: "لا يسمح هذا المتصفح للموقع بحفظ النموذج. جرّب نافذة عادية.",
  },
  de: {
    offlineSaving: "Wird für die Offline-Nutzung gespeichert…",
    offlineReady: "Offline nutzbar",
    offlineFailed: "Nicht für die Offline-Nutzung gespeichert",
    offlineNow: "Offline. Werkzeuge und Modelle, die das Netz brauchen, funktionieren nicht.",
    modelOffer: "{model} auf diesem Gerät ausführen?",
    modelOfferDetail:
      "Ein kleines Sprachmodell, einmalig von {host} geladen. Es läuft hier und kann langsam sein oder sich irren.",
    modelDownloading: "Das Modell wird geladen",
    modelKept: "{model} ist auf diesem Gerät",
    resume: "Fortsetzen",
    remove: "Entfernen",
    fullProblem:
      "Auf diesem Gerät ist zu wenig Platz. Schaffen Sie Platz und versuchen Sie es erneut.",
    damagedProblem: "Ein Teil des Modells war beschädigt und muss neu geladen werden.",
    networkProblem: "Das Laden von {host} ist fehlgeschlagen. Prüfen Sie die Verbindung.",
    storageProblem:
      "Dieser Browser lässt das Modell nicht speichern. Nutzen Sie ein normales Fenster.",
  },
  es: {
    offlineSaving: "Guardando para usar sin conexión…",
    offlineReady: "Listo para usar sin conexión",
    offlineFailed: "No se ha guardado para usar sin conexión",
    offlineNow: "Sin conexión. Las herramientas y los modelos que necesitan la red no funcionarán.",
    modelOffer: "¿Ejecutar {model} en este dispositivo?",
    modelOfferDetail:
      "Un modelo de lenguaje pequeño, que se descarga una vez de {host}. Se ejecuta aquí y puede ser lento o equivocarse.",
    modelDownloading: "Descargando el modelo",
    modelKept: "{model} está en este dispositivo",
    resume: "Reanudar",
    remove: "Quitar",
    fullProblem:
      "No hay espacio suficiente en este dispositivo. Libera espacio y vuelve a intentarlo.",
    damagedProblem: "Parte del modelo estaba dañada y hay que descargarla de nuevo.",
    networkProblem:
      "La descarga de {host} ha fallado. Comprueba la conexión y vuelve a intentarlo.",
    storageProblem: "Este navegador no permite guardar el modelo. Prueba en una ventana normal.",
  },
  fr: {
    offlineSaving: "Enregistrement pour un usage hors ligne…",
    offlineReady: "Disponible hors ligne",
    offlineFailed: "Non enregistré pour un usage hors ligne",
    offlineNow: "Hors ligne. Les outils et modèles qui ont besoin du réseau ne fonctionneront pas.",
    modelOffer: "Exécuter {model} sur cet appareil ?",
    modelOfferDetail:
      "Un petit modèle de langage, téléchargé une fois depuis {host}. Il s’exécute ici, et peut être lent ou se tromper.",
    modelDownloading: "Téléchargement du modèle",
    modelKept: "{model} est sur cet appareil",
    resume: "Reprendre",
    remove: "Retirer",
    fullProblem: "Il n’y a pas assez d’espace sur cet appareil. Libérez-en et réessayez.",
    damagedProblem: "Une partie du modèle était endommagée et doit être téléchargée à nouveau.",
    networkProblem: "Le téléchargement depuis {host} a échoué. Vérifiez la connexion et réessayez.",
    storageProblem:
      "Ce navigateur ne permet pas de stocker le modèle. Essayez une fenêtre normale.",
  },
  ja: {
    offlineSaving: "オフライン用に保存しています…",
    offlineReady: "オフラインで使えます",
    offlineFailed: "オフライン用に保存できませんでした",
    offlineNow: "オフラインです。ネットワークが必要なツールやモデルは使えません。",
    modelOffer: "{model} をこの端末で実行しますか？",
    modelOfferDetail:
      "{host} から一度だけダウンロードする小さな言語モデルです。この端末で動作し、遅いことや間違えることがあります。",
    modelDownloading: "モデルをダウンロードしています",
    modelKept: "{model} はこの端末に保存されています",
    resume: "再開",
    remove: "削除",
    fullProblem: "この端末の空き容量が足りません。空きを作ってからやり直してください。",
    damagedProblem: "モデルの一部が壊れていたため、もう一度ダウンロードする必要があります。",
    networkProblem: "{host} からダウンロードできませんでした。接続を確認してやり直してください。",
    storageProblem: "このブラウザではモデルを保存できません。通常のウィンドウでお試しください。",
  },
};
