console.log("Checking...");
console.log(JSON.stringify({ score: 0.1 }));
