interface Product {
  sku: string;
  name: string;
  cents: number;
  stock: number;
}

const PRODUCTS: Product[] = [
  { sku: "K-10", name: "Steel kettle", cents: 3450, stock: 12 },
  { sku: "T-20", name: "Two-slot toaster", cents: 2800, stock: 3 },
  { sku: "B-30", name: "Glass blender", cents: 7900, stock: 0 },
];

export function findProducts({ query }: { query: string }): Product[] {
  return PRODUCTS.filter(({ name }) => name.toLowerCase().includes(query.toLowerCase()));
}

/** What a tool throws goes back to the model, which can then try something else. */
export function quote({ lines }: { lines: { sku: string; quantity: number }[] }): { cents: number } {
  let cents = 0;
  for (const { sku, quantity } of lines) {
    const product = PRODUCTS.find((candidate) => candidate.sku === sku);
    if (!product) throw new Error(`There is no product ${sku}.`);
    if (product.stock < quantity) throw new Error(`Only ${product.stock} of ${sku} are in stock.`);
    cents += product.cents * quantity;
  }
  return { cents };
}
